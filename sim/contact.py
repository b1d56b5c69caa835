"""The hull against the pool, the gate and the gate's triggers."""

from typing import NamedTuple

import numpy as np

from sim.kernel import Record, part
from sim.pool import floor_gap, wall_gap
from sim.vectors import (
    Axes,
    Vec,
    add,
    axes_of,
    clamp,
    cross,
    dot,
    norm,
    scale,
    sub,
    times,
    to_body,
    to_world,
    unit,
    vec,
)
from sim.world import Gate

# A part of the gate: the parallelogram `corner + s × along + t × across`, thickened by `radius`. Gate frame.
SOLID = np.dtype([("corner", float, 3), ("along", float, 3), ("across", float, 3), ("radius", float)], align=True)

PLATE_RADIUS = 0.005  # m
RECOVERY = 0.2  # share of an overlap undone in one physics step
SWEEPS = 4  # over all contacts, since settling one disturbs the others


class Hull(NamedTuple):
    """The moving body, in the world frame."""

    position: Vec
    axes: Axes
    velocity: Vec
    spin: Vec


def gate_solids(gate: Gate) -> np.ndarray:
    """The gate's parts, measured from its target point."""
    pipes = [(pipe.start, np.subtract(pipe.end, pipe.start), (0, 0, 0), pipe.radius) for pipe in gate.pipes]
    plates = [
        ((plate.x[0], plate.y[0], 0), (np.ptp(plate.x), 0, 0), (0, np.ptp(plate.y), 0), PLATE_RADIUS)
        for plate in gate.plates
    ]
    solids = np.array(pipes + plates, SOLID)
    solids["corner"] -= gate.target
    return solids


@part
def off_pool(hull: Hull, body: Record, pool: Record) -> tuple[Hull, bool]:
    """The hull with the velocities that keep its corners out of floor and wall, and whether it touched."""
    touched = False
    for _ in range(SWEEPS):
        for k in range(8):
            signs = (k & 1) * 2.0 - 1.0, (k & 2) - 1.0, (k & 4) * 0.5 - 1.0
            arm = to_world(hull.axes, times(signs, vec(body.half_size)))
            corner = add(hull.position, arm)
            for gap, normal in (floor_gap(pool, corner), wall_gap(pool, corner)):
                hull, pushed = _push(hull, body, arm, normal, gap)
                touched |= pushed
        if not touched:
            break
    return hull, touched


@part
def off_gate(hull: Hull, body: Record, state: Record, solids: np.ndarray) -> tuple[Hull, bool]:
    """The hull with the velocities that keep it out of the gate, and whether it touched."""
    touched, gate_axes = False, axes_of(state.gate_axes)
    offset = sub(vec(state.gate_centre), hull.position)
    for _ in range(SWEEPS):
        for solid in solids:
            corner = to_body(hull.axes, add(offset, to_world(gate_axes, vec(solid.corner))))
            along = to_body(hull.axes, to_world(gate_axes, vec(solid.along)))
            across = to_body(hull.axes, to_world(gate_axes, vec(solid.across)))
            on_hull, on_solid = _closest(vec(body.half_size), corner, along, across)
            apart = sub(on_hull, on_solid)
            normal = to_world(hull.axes, unit(apart if norm(apart) > 1e-9 else scale(on_solid, -1.0)))
            hull, pushed = _push(hull, body, to_world(hull.axes, on_hull), normal, norm(apart) - solid.radius)
            touched |= pushed
        if not touched:
            break
    return hull, touched


@part
def _closest(half: Vec, corner: Vec, along: Vec, across: Vec) -> tuple[Vec, Vec]:
    """The nearest points of a centred box and a rectangle, by projecting on each in turn."""
    on_box = on_solid = (0.0, 0.0, 0.0)
    for _ in range(12):
        s = clamp(dot(sub(on_box, corner), along) / max(dot(along, along), 1e-12), 0.0, 1.0)
        t = clamp(dot(sub(on_box, corner), across) / max(dot(across, across), 1e-12), 0.0, 1.0)
        x, y, z = on_solid = add(corner, add(scale(along, s), scale(across, t)))
        on_box = clamp(x, -half[0], half[0]), clamp(y, -half[1], half[1]), clamp(z, -half[2], half[2])
    return on_box, on_solid


@part
def _push(hull: Hull, body: Record, arm: Vec, normal: Vec, gap: float) -> tuple[Hull, bool]:
    """Stop the point at `arm` from closing more than `gap` in this step: no bounce, Coulomb friction."""
    excess = -dot(_point_velocity(hull, arm), normal) - gap * (1.0 if gap > 0 else RECOVERY) / body.physics_step
    if excess <= 0:
        return hull, False
    impulse = excess / _mobility(hull, body, arm, normal)
    hull = _struck(hull, body, arm, scale(normal, impulse))
    velocity = _point_velocity(hull, arm)
    slip = sub(velocity, scale(normal, dot(velocity, normal)))
    grip = min(norm(slip) / _mobility(hull, body, arm, unit(slip)), body.friction * impulse)
    return _struck(hull, body, arm, scale(unit(slip), -grip)), True


@part
def _point_velocity(hull: Hull, arm: Vec) -> Vec:
    return add(hull.velocity, cross(hull.spin, arm))


@part
def _spin_from(hull: Hull, body: Record, moment: Vec) -> Vec:
    return to_world(hull.axes, times(to_body(hull.axes, moment), vec(body.inverse_inertia)))


@part
def _mobility(hull: Hull, body: Record, arm: Vec, direction: Vec) -> float:
    """The speed along `direction` that a unit impulse along it gives the point at `arm`."""
    moment = cross(arm, direction)
    return 1.0 / body.mass + dot(moment, _spin_from(hull, body, moment))


@part
def _struck(hull: Hull, body: Record, arm: Vec, impulse: Vec) -> Hull:
    velocity = add(hull.velocity, scale(impulse, 1.0 / body.mass))
    return Hull(hull.position, hull.axes, velocity, add(hull.spin, _spin_from(hull, body, cross(arm, impulse))))


@part
def in_zone(hull: Hull, body: Record, state: Record, zone: Record) -> bool:
    """Whether any part of the hull is in a box that is fixed to the gate: no axis separates the two."""
    gate_axes = axes_of(state.gate_axes)
    offset = sub(sub(hull.position, vec(state.gate_centre)), to_world(gate_axes, vec(zone.centre)))
    for k in range(15):
        if k < 6:
            axis = gate_axes[2 - k] if k < 3 else hull.axes[k - 3]
        else:
            axis = cross(gate_axes[k % 3], hull.axes[k // 3 - 2])
        reach = _reach(gate_axes, vec(zone.half_size), axis) + _reach(hull.axes, vec(body.half_size), axis)
        if abs(dot(offset, axis)) > reach + 1e-12:
            return False
    return True


@part
def _reach(axes: Axes, half: Vec, direction: Vec) -> float:
    x, y, z = to_body(axes, direction)
    return dot(half, (abs(x), abs(y), abs(z)))
