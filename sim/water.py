"""The water and its light, as settings. The values are in `configs/world/water/`."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from configs.schema import Settings
from sim.quantities import Colour, NonNegativeRange, PositiveRange, Range, RangeOf, ShareRange

MAX_BLUR = 0.8  # px; the blur has three taps, which are about equal at this deviation
MAX_PARTICLES = 1000  # per m³

Coefficients = tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]  # red, green and blue, 1/m


class WaterType(Settings):
    absorption: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    scattering: Coefficients
    dimming: Coefficients


class Optics(Settings):
    """What sets real water, seen through a real camera, apart from plain fog."""

    types: tuple[str, ...] = Field(min_length=1, max_length=256)
    table: dict[str, WaterType]
    halo: ShareRange
    waves: ShareRange
    caustics: ShareRange
    reflection: ShareRange
    particles: RangeOf[Annotated[float, Field(ge=0, le=MAX_PARTICLES)]]
    exposure: PositiveRange
    white_balance: ShareRange
    blur: RangeOf[Annotated[float, Field(ge=0, le=MAX_BLUR)]]
    noise: NonNegativeRange

    @model_validator(mode="after")
    def _types_are_known(self) -> Self:
        if unknown := [name for name in self.types if name not in self.table]:
            raise ValueError(f"types has {unknown[0]}, which is not in table; choose from {', '.join(self.table)}")
        return self


class Water(Settings):
    fog_density: NonNegativeRange
    fog_colour: tuple[ShareRange, ShareRange, ShareRange]
    sun_pitch: Range
    sun_yaw: Range
    sun_intensity: NonNegativeRange
    sun_colour: Colour
    ambient: NonNegativeFloat
    optics: Optics | None = None
