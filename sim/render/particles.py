"""Specks that hang in the water and sink slowly. The pattern repeats in every cube, and the one ahead is drawn."""

import math

import numpy as np

from sim.kernel import Record, part
from sim.random import scrambled
from sim.render.faces import View, blend
from sim.render.light import shining, through_water
from sim.simd import f32
from sim.vectors import dot, norm, to_body

CUBE = 2.0  # m a side; specks beyond it are too small to see, and are part of the backscatter
SINKING = 0.02  # m/s
SMALLEST, LARGEST = 0.0005, 0.005  # m of radius
NEAREST = 0.1  # m ahead of the lens
COLOUR = f32(0.9), f32(0.9), f32(0.8)


@part
def draw_particles(canvas: np.ndarray, view: View, focal: float, optics: Record) -> None:
    eye, light = view.eye, view.light
    own = shining(light, COLOUR, f32(0.7))
    for index in range(round(optics.particles * CUBE**3)):
        bits = scrambled(optics.random + np.uint64(index))
        offset = (
            _wrapped(CUBE * _share(bits, 0) - eye.origin[0], eye.axes[2][0]),
            _wrapped(CUBE * _share(bits, 1) - eye.origin[1] - SINKING * light.time, eye.axes[2][1]),
            _wrapped(CUBE * _share(bits, 2) - eye.origin[2], eye.axes[2][2]),
        )
        x, y, z = to_body(eye.axes, offset)
        if z < NEAREST or 2 * abs(x) * focal > z * view.width or 2 * abs(y) * focal > z * view.height:
            continue
        distance, radius = norm(offset), (SMALLEST + (LARGEST - SMALLEST) * _share(bits, 3) ** 3) * focal / z
        rise, to_sun = offset[1] / distance, dot((x, y, z), view.sun) / distance
        colour = through_water(light, optics, own, f32(distance), f32(rise), f32(to_sun))
        column, row = view.width / 2 + x * focal / z, view.height / 2 - y * focal / z
        # A cone with the speck's area as its volume, and wide enough to reach a pixel's centre wherever it falls.
        reach = max(math.sqrt(3.0) * radius, 1.0)
        peak = 3 * (radius / reach) ** 2
        for down in range(max(round(row - reach), 0), min(round(row + reach), view.height)):
            for across in range(max(round(column - reach), 0), min(round(column + reach), view.width)):
                cover = peak * (1 - math.sqrt((across + 0.5 - column) ** 2 + (down + 0.5 - row) ** 2) / reach)
                if cover > 0 and distance < canvas[3, down * view.width + across]:
                    blend(canvas, down * view.width + across, colour, cover)


@part
def _share(bits: np.uint64, which: int) -> float:
    """One of the four numbers from 0 to 1 that `bits` holds."""
    return float((bits >> np.uint64(16 * which)) & np.uint64(0xFFFF)) / 0x10000


@part
def _wrapped(offset: float, forward: float) -> float:
    """A speck's offset from the eye along one axis, moved by whole cubes into the one ahead."""
    return offset - CUBE * np.floor(offset / CUBE - forward / 2 + 0.5)
