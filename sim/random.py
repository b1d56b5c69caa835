"""Random draws inside kernels. `drawn` is any record with a uint64 field `random`, which is its generator."""

import math

import numpy as np

from sim.kernel import Record, part
from sim.vectors import Vec

GENERATOR = np.dtype([("random", np.uint64)])


@part
def scrambled(bits: np.uint64) -> np.uint64:
    """SplitMix64's output function. Each env carries its own stream, so a batch's size never changes an episode."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@part
def uniform(drawn: Record, low: float, high: float) -> float:
    drawn.random += np.uint64(0x9E3779B97F4A7C15)
    return low + (high - low) * float(scrambled(drawn.random) >> np.uint64(11)) * 2.0**-53


@part
def normal(drawn: Record) -> float:
    """With mean 0 and standard deviation 1, by the Box-Muller transform."""
    return math.sqrt(-2.0 * math.log(1.0 - uniform(drawn, 0.0, 1.0))) * math.cos(uniform(drawn, 0.0, math.tau))


@part
def sign(drawn: Record) -> float:
    return math.copysign(1.0, uniform(drawn, -1.0, 1.0))


@part
def within(drawn: Record, limits: np.ndarray) -> float:
    return uniform(drawn, limits[0], limits[1])


@part
def each_within(drawn: Record, limits: np.ndarray) -> Vec:
    return within(drawn, limits[0]), within(drawn, limits[1]), within(drawn, limits[2])
