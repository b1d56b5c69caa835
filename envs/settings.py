"""The task, its reward and its back end, as settings. The values are in `configs/env/`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat

from configs.schema import Settings, Share
from sim.quantities import Size
from sim.world import World

MAX_ENVS = 65_536
NumEnvs = Annotated[int, Field(ge=1, le=MAX_ENVS)]
Level = Annotated[float, Field(gt=0, le=1)]


class Task(Settings):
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


class Reward(Settings):
    name: Literal["complex", "position", "velocity", "noangvel"]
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
