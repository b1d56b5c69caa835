"""From the light on the canvas to a frame: the camera's exposure, blur and noise, and its eight bits."""

import numpy as np

from sim.kernel import Record, part
from sim.random import scrambled
from sim.simd import HALF, ZERO, f32, saturate

MAX_GAIN = 50.0  # darker scenes stay dark
MAX_CAST = 10.0  # the greatest ratio between two channels that white balance works on
GRAINS, RUN = 1 << 13, 512  # places in the table of noise at which a run may begin, and its length


def grain() -> np.ndarray:
    """Standard normal values. Reading runs of them from random places is far cheaper than drawing anew."""
    return np.random.default_rng(0).standard_normal(GRAINS + RUN, np.float32)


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
        for start in range(0, pixels, RUN):
            stream = scrambled(stream + np.uint64(1))
            levels, noise = plane[start:], grains[int(stream % np.uint64(GRAINS)) :]
            for k in range(min(RUN, pixels - start)):
                levels[k] = saturate(levels[k] * own_gain + noise[k] * deviation)


@part
def store(canvas: np.ndarray, levels: np.ndarray) -> None:
    """A canvas of values from 0 to 1 as flat, interleaved bytes. Its distances are lost."""
    pixels, spare = len(levels) // 3, canvas[3].view(np.uint8)
    for channel in range(3):  # bytes first, so that each shuffle below moves four times as many pixels
        values, plane = canvas[channel], spare[channel * canvas.shape[1] :]
        for k in range(pixels):
            plane[k] = np.int32(values[k] * f32(255) + HALF)
    red, green, blue = spare, spare[canvas.shape[1] :], spare[2 * canvas.shape[1] :]
    for k in range(pixels):
        levels[3 * k], levels[3 * k + 1], levels[3 * k + 2] = red[k], green[k], blue[k]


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
