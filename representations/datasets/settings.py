"""Which data a command uses, as settings."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from configs.schema import ImageSize, Seed, Settings, Share
from envs.settings import AnyBackend
from envs.tasks.settings import Task
from envs.world import WorldSettings
from sim.quantities import PositiveRange, RangeOf
from sim.water import Water

Count = Annotated[int, Field(ge=0, le=10_000_000)]
DigitRange = RangeOf[Annotated[int, Field(ge=0, le=100)]]
DigitSide = Annotated[int, Field(ge=4, le=4096)]
ClipLength = Annotated[int, Field(ge=2, le=10_000)]


class Counts(Settings):
    train: Count
    val: Count
    test: Count


class Generated(Counts):
    image_size: ImageSize


class Rendered(Generated):
    flight_length: ClassVar[int] = 48  # decisions, unless clips are longer

    flight_share: Share
    clips: Counts
    clip_length: ClipLength
    pilot_noise: NonNegativeFloat
    min_side: Share
    min_clarity: Share


class Robosub(Rendered):
    name: Literal["robosub"]


class FieldRobosub(Rendered):
    flight_length: ClassVar[int] = 120

    name: Literal["field"]
    varied_share: Share
    optical_depth: PositiveRange
    water: Water


class ScatteredDigits(Generated):
    name: Literal["digits"]
    digits: DigitRange
    sides: RangeOf[DigitSide]
    grids: tuple[Annotated[int, Field(ge=1, le=64)], ...] = Field(min_length=1)
    jitter: Share

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.digits[1] > min(self.grids) ** 2:
            raise ValueError(f"{self.digits[1]} digits do not fit a grid of {min(self.grids)} cells a side")
        if self.sides[1] > min(self.image_size):
            raise ValueError("sides cannot exceed image_size")
        return self


class MovingDigits(Generated):
    name: Literal["moving_digits"]
    digits: DigitRange
    sides: tuple[DigitSide, ...] = Field(min_length=1)
    clip_length: ClipLength
    fps: PositiveFloat
    speed: NonNegativeFloat
    periods: tuple[PositiveFloat, ...] = Field(min_length=1)
    amplitudes: tuple[Annotated[float, Field(ge=0, le=0.75)], ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if max(self.sides) * (1 + max(self.amplitudes)) > min(self.image_size):
            raise ValueError("the largest digit, fully swollen, must fit image_size")
        return self


class OnDisk(Settings):
    name: Literal["folder", "mot"]


class DataSettings(WorldSettings):
    """The part of a command's settings that names its data. The world is that of the rendered sets."""

    dataset: Annotated[Robosub | FieldRobosub | ScatteredDigits | MovingDigits | OnDisk, Field(discriminator="name")]
    data: Path | None
    backend: AnyBackend
    seed: Seed
    out: Path | None
    flown: Task | None = None  # what the pilot does in the flights

    @model_validator(mode="before")
    @classmethod
    def _takes_a_task(cls, values: Any) -> Any:
        """An env's `task=` brings its scene and is flown, but nothing is paid for it."""
        if not isinstance(values.get("task"), dict):
            return values
        return {"flown" if key == "task" else key: value for key, value in values.items() if key != "reward"}

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if self.data is None and isinstance(self.dataset, OnDisk):
            raise ValueError(f"dataset={self.dataset.name} needs data=DIR")
        if isinstance(self.dataset, FieldRobosub) and self.backend.name != "twin":
            raise ValueError("dataset=field needs backend=twin")
        return self
