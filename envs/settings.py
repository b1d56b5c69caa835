"""The task, its reward and its back end, as settings. The values are in `configs/env/`."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from configs.schema import Settings, Share
from sim.quantities import Size
from sim.world import World

MAX_ENVS = 65_536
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
        opening, (x, y, _), (wide, high, long) = self.gate.aperture, self.gate.target, self.vehicle.size
        if opening.x[1] - opening.x[0] <= min(wide, long) or opening.y[1] - opening.y[0] <= high:
            raise ValueError(f"vehicle.size does not fit through gate.opening, which is {opening}")
        if not (opening.x[0] < x < opening.x[1] and opening.y[0] < y < opening.y[1]):
            raise ValueError(f"gate.target must lie within gate.opening, which is {opening}")
        return self
