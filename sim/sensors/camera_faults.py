"""A real camera's faults: frames that come late or not at all, and a mounting and a lens that are slightly off."""

import math

import numpy as np

from sim.kernel import Record, kernel, part, record
from sim.random import normal, scrambled, uniform, within
from sim.sensors.camera import CameraFaults
from sim.vectors import Vec, add, axes_of, cross, from_euler, put, put_axes, scale, sub, turned_with, unit, vec

_POSE = np.dtype([("position", float, 3), ("axes", float, (3, 3))], align=True)
# One env's camera in one episode.
_DRAWN = np.dtype([("age", float), ("dropout", float), ("decisions", np.int64), ("random", np.uint64)], align=True)
_STREAM = np.uint64(0xCA3E7A)
WIDEST = math.radians(85)  # of half a field of view


class FaultyCamera:
    """Keeps `shots`, the states that its latest frames show, and `lenses`, through which they are seen."""

    def __init__(self, faults: CameraFaults, states: np.ndarray, lens: Record, interval: float, number: int) -> None:
        self.shots, self.lenses = states.copy(), np.repeat(lens, len(states))
        self._states, self._lens, self._stream = states, lens, _STREAM + np.uint64(number)
        self._faults = record({**faults.model_dump(), "interval": interval})
        self._drawn = np.zeros(len(states), _DRAWN)
        self._past = np.zeros((len(states), math.ceil(faults.latency[1] / interval) + 2), _POSE)  # a ring

    def reset(self, mask: np.ndarray, seeds: np.ndarray) -> None:
        """Call it once the masked envs are laid out."""
        _draw(self._drawn, self.lenses, mask, seeds ^ self._stream, self._lens, self._faults)
        self.step(mask)

    def step(self, mask: np.ndarray) -> None:
        _shoot(self.shots, self._states, self._past, self._drawn, mask)


@kernel
def _draw(
    cameras: np.ndarray, lenses: np.ndarray, mask: np.ndarray, seeds: np.ndarray, rated: Record, faults: Record
) -> None:
    for i in range(len(cameras)):
        if not mask[i]:
            continue
        drawn, lens, error = cameras[i], lenses[i], faults.rotation
        drawn.random, drawn.decisions = scrambled(seeds[i]), 0
        drawn.age, drawn.dropout = within(drawn, faults.latency) / faults.interval, within(drawn, faults.dropout)
        turn = from_euler(error[0] * normal(drawn), error[1] * normal(drawn), error[2] * normal(drawn))
        put_axes(lens.axes, turned_with(axes_of(rated.axes), turn))
        half_angle = math.atan(rated.half_width) * math.exp(faults.field_of_view * normal(drawn))
        lens.widening = math.tan(min(half_angle, WIDEST)) / rated.half_width
        lens.half_width, lens.half_height = rated.half_width * lens.widening, rated.half_height * lens.widening
        lens.focal = rated.focal / lens.widening


@kernel
def _shoot(shots: np.ndarray, states: np.ndarray, past: np.ndarray, cameras: np.ndarray, mask: np.ndarray) -> None:
    length = past.shape[1]
    for i in range(len(states)):
        if not mask[i]:
            continue
        drawn, shot, now = cameras[i], shots[i], cameras[i].decisions
        put(past[i, now % length].position, vec(states[i].position))
        put_axes(past[i, now % length].axes, axes_of(states[i].axes))
        drawn.decisions += 1
        if now > 0 and uniform(drawn, 0.0, 1.0) < drawn.dropout:
            continue
        then = max(now - drawn.age, 0.0)  # before an episode, the vehicle stood at its start
        before, after, share = past[i, int(then) % length], past[i, math.ceil(then) % length], then - int(then)
        put(shot.position, _between(before.position, after.position, share))
        forward = unit(_between(before.axes[2], after.axes[2], share))
        right = unit(cross(_between(before.axes[1], after.axes[1], share), forward))
        put_axes(shot.axes, (right, cross(forward, right), forward))
        shot.steps = states[i].steps


@part
def _between(a: np.ndarray, b: np.ndarray, share: float) -> Vec:
    return add(vec(a), scale(sub(vec(b), vec(a)), share))
