"""An env, as settings: a world, a task, a reward and a back end. The values are in `configs/env/`."""

from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from configs.schema import Settings
from envs.tasks.settings import Reward, Task
from envs.world import WorldSettings
from sim.physics.bodies import corners_of, solids_of

MAX_ENVS = 65_536
MAX_NEAR = 2  # m
NumEnvs = Annotated[int, Field(ge=1, le=MAX_ENVS)]


class TwinBackend(Settings):
    name: Literal["twin"]


class UnityBackend(Settings):
    name: Literal["unity"]
    protocol: Literal["api7", "current"]
    # Absolute, since players, workers and resumed runs each have their own working folder.
    build: Annotated[Path, AfterValidator(Path.absolute)] | None
    args: tuple[str, ...]
    brain: str
    timeout: PositiveFloat
    editor_timeout: PositiveFloat
    editor_port: Annotated[int, Field(ge=1, le=65_535)] | None
    editor_project: Annotated[Path, AfterValidator(Path.absolute)] | None


AnyBackend = Annotated[TwinBackend | UnityBackend, Field(discriminator="name")]


class EnvSettings(WorldSettings):
    task: Task
    reward: Reward
    backend: AnyBackend

    def coasting(self, seconds: float) -> Self:
        return self.model_copy(update={"task": self.task.model_copy(update={"coast": seconds})})

    @model_validator(mode="after")
    def _stages_can_be_flown(self) -> Self:
        props = {each.name: each.prop for each in self.placed if each.name}
        if "goal" in props:
            raise ValueError("scene.goal: a prop cannot have that name, which `info` uses")
        for index, stage in enumerate(self.task.stages):
            if stage.prop not in props:
                raise ValueError(f"task.stages.{index}: the scene places no {stage.prop}, but {', '.join(props)}")
            try:
                stage.check(props[stage.prop], self)
            except ValueError as error:
                raise ValueError(f"{error}, for task={self.task.name}") from None
        if any(stage.kind != "reach" for stage in self.task.stages):
            self._check_field_task()
        return self

    def _check_field_task(self) -> None:
        task, pool, approach, size = f"task={self.task.name}", self.scene.pool, self.scene.approach, self.vehicle.size
        depth = pool.surface - pool.shelf
        if self.backend.name != "twin":
            raise ValueError(f"{task} needs backend=twin: the Unity scene has only the task of reaching its gate")
        if not self.reward.passage:
            raise ValueError(
                f"reward={self.reward.name} pays for stopping short, so it cannot teach {task}; leave reward= out"
            )
        for name, _, prop, _ in self.placed[: len(self.scene.named)]:
            if np.ptp(corners_of(solids_of(prop))[..., 1]) > depth:
                raise ValueError(f"{name}.pipes and its other shapes stand higher than the water, {depth:.3g} m deep")
        if approach and approach.depth[1] + size[1] / 2 >= depth and not pool.bowl_radius:
            raise ValueError(f"scene.approach.depth reaches the floor, which is {depth:.3g} m down")
        if any(abs(offset) > side for offset, side in zip(self.camera.position, size, strict=True)):
            raise ValueError("camera.position is far outside the hull")
        if self.camera.near > MAX_NEAR:
            raise ValueError(f"camera.near, within which nothing is drawn, must be at most {MAX_NEAR} m")
