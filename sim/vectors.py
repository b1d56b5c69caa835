"""Three-vectors and rotations as tuples, which numba keeps in registers."""

import math
from typing import Any

import numpy as np

from sim.kernel import part

Vec = tuple[float, float, float]
Axes = tuple[Vec, Vec, Vec]  # a body's right, up and forward directions in the world frame


@part
def vec(values: Any) -> Vec:
    return values[0], values[1], values[2]


@part
def axes_of(rows: Any) -> Axes:
    return (
        (rows[0, 0], rows[0, 1], rows[0, 2]),
        (rows[1, 0], rows[1, 1], rows[1, 2]),
        (rows[2, 0], rows[2, 1], rows[2, 2]),
    )


@part
def put(into: Any, a: Vec) -> None:
    into[0], into[1], into[2] = a


@part
def put_axes(into: Any, axes: Axes) -> None:
    for row in range(3):
        into[row, 0], into[row, 1], into[row, 2] = axes[row]


@part
def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@part
def sub(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@part
def scale(a: Vec, factor: float) -> Vec:
    return a[0] * factor, a[1] * factor, a[2] * factor


@part
def times(a: Vec, b: Vec) -> Vec:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@part
def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@part
def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@part
def norm(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@part
def unit(a: Vec) -> Vec:
    """The direction of `a`, or zero if it has none."""
    return scale(a, 1.0 / max(norm(a), 1e-12))


@part
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@part
def to_body(axes: Axes, a: Vec) -> Vec:
    return dot(axes[0], a), dot(axes[1], a), dot(axes[2], a)


@part
def to_world(axes: Axes, a: Vec) -> Vec:
    return add(add(scale(axes[0], a[0]), scale(axes[1], a[1])), scale(axes[2], a[2]))


@part
def turned_with(axes: Axes, own: Axes) -> Axes:
    """In the world frame, the axes of something that has `own` in the frame of a body."""
    return to_world(axes, own[0]), to_world(axes, own[1]), to_world(axes, own[2])


@part
def from_euler(pitch: float, yaw: float, roll: float) -> Axes:
    """Unity's order, in degrees: roll, then pitch, then yaw."""
    sp, cp = math.sin(math.radians(pitch)), math.cos(math.radians(pitch))
    sy, cy = math.sin(math.radians(yaw)), math.cos(math.radians(yaw))
    sr, cr = math.sin(math.radians(roll)), math.cos(math.radians(roll))
    right, up = (cy, 0.0, -sy), (sy * sp, cp, cy * sp)
    return add(scale(right, cr), scale(up, sr)), sub(scale(up, cr), scale(right, sr)), (sy * cp, -sp, cy * cp)


@part
def wrap(degrees: float) -> float:
    """The same angle in [-180, 180)."""
    return degrees - 360.0 * np.floor((degrees + 180.0) / 360.0)


@part
def heading(a: Vec) -> float:
    """The yaw, in degrees, of something that faces along `a`."""
    return math.degrees(math.atan2(a[0], a[2]))


@part
def turn_towards(axes: Axes, towards: Vec) -> float:
    """The yaw, in radians, that would face a body along `towards`; positive to the right."""
    x, _, z = axes[2]
    return math.atan2(towards[0] * z - towards[2] * x, towards[0] * x + towards[2] * z)


@part
def to_euler(axes: Axes) -> Vec:
    right, up, forward = axes
    pitch = math.degrees(math.asin(clamp(-forward[1], -1.0, 1.0)))
    return pitch, wrap(heading(forward)), wrap(math.degrees(math.atan2(right[1], up[1])))


@part
def turned(axes: Axes, rotation: Vec) -> Axes:
    """The axes after a turn about `rotation` by its length θ in radians, with no branch and no call.

    Cayley's formula is a rotation whatever it is given. Its angle is right to 1e-13 at θ = 0.1, and to 1e-4 at θ = 1.
    """
    square = dot(rotation, rotation)
    tangent = 1 / 2 + square * (1 / 24 + square * (1 / 240 + square * (17 / 40320)))  # tan(θ / 2) / θ
    gibbs, factor = scale(rotation, tangent), 2 / (1 + square * tangent * tangent)
    right, up = _turned(axes[0], gibbs, factor), _turned(axes[1], gibbs, factor)
    return right, up, cross(right, up)


@part
def _turned(a: Vec, gibbs: Vec, factor: float) -> Vec:
    across = cross(gibbs, a)
    return add(a, scale(add(across, cross(gibbs, across)), factor))
