"""A task and its reward, as settings. The values are in `configs/env/`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from configs.schema import Settings, Share
from envs.tasks.hold import Hold
from envs.tasks.passage import Pass
from envs.tasks.reach import Reach
from sim.quantities import Size

AnyStage = Annotated[Reach | Pass | Hold, Field(discriminator="kind")]
Level = Annotated[float, Field(gt=0, le=1)]


class Task(Settings):
    name: str
    max_steps: Annotated[int, Field(ge=1, le=1_000_000)]
    stages: Annotated[tuple[AnyStage, ...], Field(min_length=1, max_length=64)]
    coast: Annotated[float, Field(ge=0, le=600)] = 0  # s for which an episode goes on, unpaid, after its success

    @model_validator(mode="before")
    @classmethod
    def _has_stages(cls, values: Any) -> Any:
        """A task that lists none is one stage at the gate, of the kind that it is named for."""
        if (
            isinstance(values, dict)
            and "stages" not in values
            and (name := values.get("name", "reach")) in ("reach", "pass")
        ):
            return {"name": name, **values, "stages": [{"kind": name, "prop": "gate"}]}
        return values

    @model_validator(mode="after")
    def _is_what_it_is_called(self) -> Self:
        if len(self.stages) == 1 and {self.name, self.stages[0].kind, self.stages[0].prop} == {"reach", "pass", "gate"}:
            raise ValueError(f"it is named {self.name}, but its stage is of the other kind; choose task={self.name}")
        return self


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
    holding: NonNegativeFloat = 5  # in all, over the time that a station is held
    action_change: NonNegativeFloat = 0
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
