"""The task, its reward and its back end, as settings. The values are in `configs/env/`."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from configs.schema import Settings, Share
from sim.quantities import Size
from sim.world import World

MAX_ENVS = 65_536
MAX_NEAR = 2  # m
NumEnvs = Annotated[int, Field(ge=1, le=MAX_ENVS)]
Level = Annotated[float, Field(gt=0, le=1)]


class Task(Settings):
    name: Literal["reach", "pass"] = "reach"
    max_steps: Annotated[int, Field(ge=1, le=1_000_000)]


class Weights(Settings):
    velocity: PositiveFloat
    yaw_rate: NonNegativeFloat
    position: NonNegativeFloat
    rotation: NonNegativeFloat


class SuccessReward(Settings):
    scale: float
    rotation: float
    position: float


class Passage(Settings):
    behind: PositiveFloat
    below: float
    closing: NonNegativeFloat
    levelling: NonNegativeFloat
    lining_up: NonNegativeFloat
    looking_away: NonNegativeFloat
    decision: NonNegativeFloat
    success: float


class Reward(Settings):
    name: Literal["complex", "position", "velocity", "noangvel", "pass"]
    position_level: tuple[Level, Level, Level]
    position_reach: Size
    top_speed: PositiveFloat
    top_yaw_rate: PositiveFloat
    halfway_discount: Level
    final_success_discount: Share
    weights: Weights
    bias: NonNegativeFloat
    success: SuccessReward
    contact: float
    fatal: float
    passage: Passage | None = None

    @model_validator(mode="after")
    def _has_its_constants(self) -> Self:
        if (self.name == "pass") != (self.passage is not None):
            raise ValueError("the constants under passage go with reward=pass, and with no other")
        return self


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


class EnvSettings(World):
    task: Task
    reward: Reward
    backend: AnyBackend

    @model_validator(mode="after")
    def _can_pass(self) -> Self:
        if self.task.name != "pass":
            return self
        if self.backend.name != "twin":
            raise ValueError("task=pass needs backend=twin: the Unity scene ends its episodes before the gate")
        self._check_gate()
        pool, approach, size = self.scene.pool, self.scene.approach, self.vehicle.size
        if approach and approach.depth[1] + size[1] / 2 >= pool.surface - pool.shelf and not pool.bowl_radius:
            raise ValueError(f"scene.approach.depth reaches the floor, which is {pool.surface - pool.shelf:.3g} m down")
        if any(abs(offset) > side for offset, side in zip(self.camera.position, size, strict=True)):
            raise ValueError("camera.position is far outside the hull")
        if self.camera.near > MAX_NEAR:
            raise ValueError(f"camera.near, within which nothing is drawn, must be at most {MAX_NEAR} m")
        return self

    def _check_gate(self) -> None:
        gate, pool, (wide, high, long) = self.gate, self.scene.pool, self.vehicle.size
        heights = [end[1] for pipe in gate.pipes for end in (pipe.start, pipe.end)]
        if max(heights) - min(heights) > pool.surface - pool.shelf:
            raise ValueError(f"gate.pipes stand higher than the water, which is {pool.surface - pool.shelf:.3g} m deep")
        opening, (x, y, _), radius = gate.aperture, gate.target, min(pipe.radius for pipe in gate.pipes)
        if opening.x[1] - opening.x[0] - 2 * radius <= min(wide, long) or opening.y[1] - opening.y[0] - radius <= high:
            raise ValueError(f"vehicle.size does not fit through gate.opening ({opening}) between gate.pipes")
        if not (opening.x[0] < x < opening.x[1] and opening.y[0] < y < opening.y[1]):
            raise ValueError(f"gate.target must lie within gate.opening ({opening})")
