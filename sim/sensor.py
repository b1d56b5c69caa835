"""From the light on the canvas to a frame: the camera's exposure, blur and noise, and its eight bits."""

import numpy as np

from sim.chance import scrambled
from sim.kernel import Record, part
from sim.lanes import HALF, TILE, ZERO, f32, saturate

MAX_GAIN = 50.0  # darker scenes stay dark
MAX_CAST = 10.0  # the greatest ratio between two channels that white balance works on
GRAINS = 1 << 13  # places in the table of noise at which a tile may begin


def grain() -> np.ndarray:
    """Standard normal values. Each tile reads a run from a random place, which is far cheaper than drawing them."""
    return np.random.default_rng(0).standard_normal(GRAINS + TILE, np.float32)


@part
def expose(canvas: np.ndarray, height: int, width: int, steps: int, optics: Record, grains: np.ndarray) -> None:
    """Leave the canvas as the camera records it. Its distances are lost."""
    pixels = height * width
    means = _mean(canvas[0, :pixels]), _mean(canvas[1, :pixels]), _mean(canvas[2, :pixels])
    brightest = max(means[0], max(means[1], means[2]))
    gain = min(optics.exposure / max(brightest, 1e-12), MAX_GAIN)
    # The noise follows from the episode and its clock, so drawing a frame twice, or never, changes nothing.
    stream = scrambled(optics.random ^ scrambled(np.uint64(steps)))
    for channel in range(3):
        plane = canvas[channel]
        _blur(plane, canvas[3], pixels, width, f32(optics.blur**2 / 2))
        own_gain = f32(gain * min(brightest / max(means[channel], 1e-12), MAX_CAST) ** optics.white_balance)
        deviation = f32(optics.noise / 255)
        for start in range(0, pixels, TILE):
            stream = scrambled(stream + np.uint64(1))
            levels, noise = plane[start:], grains[int(stream % np.uint64(GRAINS)) :]
            for k in range(TILE):
                levels[k] = saturate(levels[k] * own_gain + noise[k] * deviation)


@part
def store(canvas: np.ndarray, levels: np.ndarray) -> None:
    """A canvas of values from 0 to 1 as flat, interleaved bytes."""
    red, green, blue = canvas[0], canvas[1], canvas[2]
    for k in range(len(levels) // 3):
        levels[3 * k] = np.int32(red[k] * f32(255) + HALF)
        levels[3 * k + 1] = np.int32(green[k] * f32(255) + HALF)
        levels[3 * k + 2] = np.int32(blue[k] * f32(255) + HALF)


@part
def _mean(values: np.ndarray) -> float:
    total = ZERO
    for k in range(len(values)):
        total += values[k]
    return total / len(values)


@part
def _blur(plane: np.ndarray, spare: np.ndarray, pixels: int, width: int, side: float) -> None:
    """Three taps each way, with a variance of 2 × `side`. An edge pixel stands in for its missing neighbour."""
    last = pixels - width
    _mix(spare[:width], plane, plane, plane[width:], side)
    _mix(spare[width:last], plane, plane[width:], plane[2 * width :], side)
    _mix(spare[last:pixels], plane[last - width :], plane[last:], plane[last:], side)
    _mix(plane[1 : pixels - 1], spare, spare[1:], spare[2:], side)
    for first in range(0, pixels, width):
        end = first + width - 1
        plane[first] = spare[first] + side * (spare[first + 1] - spare[first])
        plane[end] = spare[end] + side * (spare[end - 1] - spare[end])


@part
def _mix(into: np.ndarray, before: np.ndarray, here: np.ndarray, after: np.ndarray, side: float) -> None:
    for k in range(len(into)):
        into[k] = here[k] + side * (before[k] + after[k] - here[k] - here[k])
