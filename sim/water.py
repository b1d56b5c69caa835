"""The water and its light, as settings. The values are in `configs/world/water/`."""

from pydantic import NonNegativeFloat

from configs.schema import Settings
from sim.quantities import Colour, NonNegativeRange, Range, ShareRange


class Water(Settings):
    fog_density: NonNegativeRange
    fog_colour: tuple[ShareRange, ShareRange, ShareRange]
    sun_pitch: Range
    sun_yaw: Range
    sun_intensity: NonNegativeRange
    sun_colour: Colour
    ambient: NonNegativeFloat
