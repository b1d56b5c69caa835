"""The hull against what is fixed to the gate but not solid: the scene's two zones, and the opening."""

import numpy as np

from sim.contact import Hull, corner_signs
from sim.kernel import Record, part, record
from sim.vectors import Axes, Vec, add, axes_of, cross, dot, scale, sub, times, to_body, to_world, vec
from sim.world import Gate

_UPRIGHT: Axes = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


def triggers_of(gate: Gate, solids: np.ndarray) -> Record:
    """Lengths are measured from the gate's target point."""
    zones = {
        name: {"centre": np.subtract(zone.centre, gate.target), "half_size": np.divide(zone.size, 2)}
        for name, zone in (("target_zone", gate.target_zone), ("miss_zone", gate.miss_zone))
    }
    ends = np.stack([solids["corner"], solids["corner"] + solids["along"]])
    opening = np.subtract([gate.aperture.x, gate.aperture.y], np.array(gate.target)[:2, None])
    half_thickness = (np.abs(ends[..., 2]) + solids["radius"]).max()
    reach = max(half_thickness, *(abs(zone["centre"][2]) + zone["half_size"][2] for zone in zones.values()))
    return record({**zones, "opening": opening, "half_thickness": half_thickness, "reach": reach})


@part
def latch(state: Record, hull: Hull, half: Vec, triggers: Record) -> None:
    """Note in `state` what the hull has met. It has these half-sides."""
    gate_axes = axes_of(state.gate_axes)
    centre = to_body(gate_axes, sub(hull.position, vec(state.gate_centre)))
    axes = to_body(gate_axes, hull.axes[0]), to_body(gate_axes, hull.axes[1]), to_body(gate_axes, hull.axes[2])
    state.in_target_zone |= _overlaps(centre, axes, half, triggers.target_zone)
    state.in_miss_zone |= _overlaps(centre, axes, half, triggers.miss_zone)
    reach = _reach(axes, half, _UPRIGHT[2])
    if abs(centre[2]) < reach:
        state.strayed |= not _cuts_within(centre, axes, half, triggers.opening)
    state.beyond |= -centre[2] * state.side > reach + triggers.half_thickness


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
    """Whether each of the hull's twelve edges that crosses the gate's plane does so inside the opening."""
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
