"""Arithmetic for loops over pixels: in float32 and without branches or calls, so that they compile to SIMD code."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from sim.kernel import part
from sim.vectors import Vec

f32: Any = np.float32
ZERO, HALF, ONE, TWO = f32(0), f32(0.5), f32(1), f32(2)

TILE = 256  # pixels that go through each loop together; their values stay in the first-level cache
CACHE_LINE = 64  # bytes


def tile_of(*names: str) -> np.dtype:
    """A record with one value of each name for every pixel of a tile."""
    return np.dtype([(name, np.float32, (TILE,)) for name in names], align=True)


def aligned(count: int, dtype: DTypeLike) -> np.ndarray:
    """Zeros that begin on a cache line. Otherwise every 512-bit load and store would straddle two."""
    size = count * np.dtype(dtype).itemsize
    spare = np.zeros(size + CACHE_LINE, np.uint8)
    return spare[-spare.ctypes.data % CACHE_LINE :][:size].view(dtype)


@part
def single(a: Vec) -> Vec:
    return f32(a[0]), f32(a[1]), f32(a[2])


@part
def saturate(value: float) -> float:
    return min(max(value, ZERO), ONE)


@part
def any_below(values: np.ndarray, limit: float) -> bool:
    found = False
    for k in range(TILE):
        found |= values[k] < limit
    return found


@part
def any_above(values: np.ndarray, limit: float) -> bool:
    found = False
    for k in range(TILE):
        found |= values[k] > limit
    return found


@part
def transmittance(optical_depth: float) -> float:
    """exp(-x) to within 0.0002 for x ≥ 0, from multiplications alone."""
    x = min(optical_depth * f32(1 / 16), f32(1.5))
    value = ONE - x * (ONE - x * (HALF - x * f32(1 / 6)))
    value *= value
    value *= value
    value *= value
    return value * value


@part
def wave(turns: float) -> float:
    """Close to a sine of period 1."""
    shifted = turns - HALF  # which joins the sum that made `turns`, at no cost
    phase = shifted - np.rint(shifted)
    return phase * (f32(8) - f32(16) * abs(phase))
