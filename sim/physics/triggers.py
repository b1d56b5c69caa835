"""The hull against what is fixed to a prop but not solid: its two zones, and its openings."""

import numpy as np

from sim.kernel import Record, part
from sim.physics.bodies import point_of
from sim.physics.contact import Hull, corner_signs
from sim.vectors import Axes, Vec, add, axes_of, cross, dot, scale, sub, times, to_body, to_world, vec

_UPRIGHT: Axes = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


@part
def latch(pose: Record, body: Record, hull: Hull, half: Vec) -> None:
    """Note in a prop's `pose` what the hull has met. It has these half-sides."""
    prop_axes = axes_of(pose.axes)
    centre = to_body(prop_axes, sub(hull.position, point_of(pose, body.target)))
    axes = to_body(prop_axes, hull.axes[0]), to_body(prop_axes, hull.axes[1]), to_body(prop_axes, hull.axes[2])
    pose.in_target_zone |= body.target_zone.exists and _overlaps(centre, axes, half, body.target_zone)
    pose.in_miss_zone |= body.miss_zone.exists and _overlaps(centre, axes, half, body.miss_zone)
    reach = _reach(axes, half, _UPRIGHT[2])
    if abs(centre[2]) < reach:
        for k in range(body.opening_count):
            if not _cuts_within(centre, axes, half, body.openings[k]):
                pose.outside |= 1 << k
    pose.beyond |= -centre[2] * pose.side > reach + body.half_thickness


@part
def clear(pose: Record) -> None:
    """Forget what the hull has met, and on which side it began."""
    pose.in_target_zone = pose.in_miss_zone = pose.beyond = False
    pose.outside = pose.side = 0


@part
def _overlaps(centre: Vec, axes: Axes, half: Vec, zone: Record) -> bool:
    """Whether any part of the hull is in the zone: no axis separates the two boxes."""
    offset = sub(centre, vec(zone.centre))
    for k in range(15):
        axis = _UPRIGHT[2 - k] if k < 3 else axes[k - 3] if k < 6 else cross(_UPRIGHT[k % 3], axes[k // 3 - 2])
        reach = _reach(_UPRIGHT, vec(zone.half_size), axis) + _reach(axes, half, axis)
        if abs(dot(offset, axis)) > reach + 1e-12:
            return False
    return True


@part
def _reach(axes: Axes, half: Vec, direction: Vec) -> float:
    x, y, z = to_body(axes, direction)
    return dot(half, (abs(x), abs(y), abs(z)))


@part
def _cuts_within(centre: Vec, axes: Axes, half: Vec, opening: np.ndarray) -> bool:
    """Whether each of the hull's twelve edges that crosses the prop's plane does so inside the opening."""
    for corner in range(8):
        a = add(centre, to_world(axes, times(corner_signs(corner), half)))
        for k in range(3):
            if corner >> k & 1:
                continue
            edge = scale(axes[k], 2 * half[k])
            if a[2] * (a[2] + edge[2]) < 0:
                x, y, _ = sub(a, scale(edge, a[2] / edge[2]))
                if not (opening[0, 0] <= x <= opening[0, 1] and opening[1, 0] <= y <= opening[1, 1]):
                    return False
    return True
