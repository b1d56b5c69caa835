"""An episode's water and light, drawn from the ranges in its settings."""

import numpy as np

from sim.kernel import Record, kernel, part, record
from sim.random import each_within, scrambled, uniform, within
from sim.vectors import from_euler, put, scale, vec
from sim.water import Optics, WaterType

_VEC = (np.float64, (3,))

CONDITIONS = np.dtype(
    [
        ("fog_density", np.float64),  # 1/m; with optics, the attenuation of green
        ("fog_colour", *_VEC),
        ("sun", *_VEC),  # unit vector towards it
        ("sunlight", *_VEC),  # colour times intensity
        ("ambient", np.float64),
        ("random", np.uint64),  # the episode's generator
    ],
    align=True,
)

# A water type, with its coefficients as multiples of its attenuation of green.
PROPORTIONS = np.dtype(
    [
        ("attenuation", *_VEC),  # βD, derived as a + b
        ("dimming", *_VEC),  # Kd
        ("albedo", *_VEC),  # b / βD: the share of the lost light that is scattered
    ],
    align=True,
)
_RANGES = tuple(name for name in Optics.model_fields if name not in ("types", "table"))
OPTICS = np.dtype(
    [
        *PROPORTIONS.descr,
        *((name, np.float64) for name in _RANGES),
        ("epoch", np.float64),  # s on the waves' clock at the reset
        ("random", np.uint64),  # its own generator, which stands still after the reset and seeds specks and noise
    ],
    align=True,
)
_OPTICS_STREAM = np.uint64(0x0CEA_0CEA_0CEA_0CEA)


@part
def draw_conditions(drawn: Record, water: Record) -> None:
    drawn.fog_density = within(drawn, water.fog_density)
    put(drawn.fog_colour, each_within(drawn, water.fog_colour))
    shining_along = from_euler(within(drawn, water.sun_pitch), within(drawn, water.sun_yaw), 0.0)[2]
    put(drawn.sun, scale(shining_along, -1.0))
    put(drawn.sunlight, scale(vec(water.sun_colour), within(drawn, water.sun_intensity)))
    drawn.ambient = water.ambient


def optics_ranges_of(optics: Optics) -> tuple[np.ndarray, Record]:
    """The constants that `draw_optics` takes."""
    types = np.array([_proportions(optics.table[name]) for name in optics.types], PROPORTIONS)
    return types, record({name: getattr(optics, name) for name in _RANGES})


def _proportions(water: WaterType) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    attenuation = np.add(water.absorption, water.scattering)
    return attenuation / attenuation[1], water.dimming / attenuation[1], water.scattering / attenuation


@kernel
def draw_optics(optics: np.ndarray, mask: np.ndarray, seeds: np.ndarray, types: np.ndarray, ranges: Record) -> None:
    for i in range(len(optics)):
        if not mask[i]:
            continue
        drawn = optics[i]
        drawn.random = scrambled(seeds[i] ^ _OPTICS_STREAM)
        chosen = types[min(int(uniform(drawn, 0.0, float(len(types)))), len(types) - 1)]
        put(drawn.attenuation, vec(chosen.attenuation))
        put(drawn.dimming, vec(chosen.dimming))
        put(drawn.albedo, vec(chosen.albedo))
        drawn.halo, drawn.waves = within(drawn, ranges.halo), within(drawn, ranges.waves)
        drawn.caustics, drawn.reflection = within(drawn, ranges.caustics), within(drawn, ranges.reflection)
        drawn.particles, drawn.epoch = within(drawn, ranges.particles), uniform(drawn, 0.0, 100.0)
        drawn.exposure, drawn.white_balance = within(drawn, ranges.exposure), within(drawn, ranges.white_balance)
        drawn.blur, drawn.noise = within(drawn, ranges.blur), within(drawn, ranges.noise)
