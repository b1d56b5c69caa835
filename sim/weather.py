"""An episode's water and light, drawn from the ranges in its settings."""

import numpy as np

from sim.chance import each_within, within
from sim.kernel import Record, part, record
from sim.vectors import from_euler, put, scale, vec
from sim.water import Water

_VEC = (np.float64, (3,))

CONDITIONS = np.dtype(
    [
        ("fog_density", np.float64),  # 1/m
        ("fog_colour", *_VEC),
        ("sun", *_VEC),  # unit vector towards it
        ("sunlight", *_VEC),  # colour times intensity
        ("ambient", np.float64),
        ("random", np.uint64),  # the episode's generator
    ],
    align=True,
)


def climate_of(water: Water) -> Record:
    """The constants that `draw_weather` takes."""
    return record(water.plain())


@part
def draw_weather(drawn: Record, water: Record) -> None:
    drawn.fog_density = within(drawn, water.fog_density)
    put(drawn.fog_colour, each_within(drawn, water.fog_colour))
    shining_along = from_euler(within(drawn, water.sun_pitch), within(drawn, water.sun_yaw), 0.0)[2]
    put(drawn.sun, scale(shining_along, -1.0))
    put(drawn.sunlight, scale(vec(water.sun_colour), within(drawn, water.sun_intensity)))
    drawn.ambient = water.ambient
