"""The hull against the pool and solid props."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sim.kernel import Record, part
from sim.physics.pool import floor_gap, lip_clearance, wall_gap
from sim.vectors import Axes, Vec, add, clamp, cross, dot, norm, scale, sub, times, to_body, to_world, unit, vec

RECOVERY = 0.2  # share of an overlap undone in one physics step
SWEEPS = 4  # over all contacts, since settling one disturbs the others
REBOUND = 2.0  # an impulse on one corner leaves no other this many times faster than the fastest was
SETTLED = 0.005  # m/s: after a sweep with no greater correction, there is no other


class Hull(NamedTuple):
    """The moving body, in the world frame."""

    position: Vec
    axes: Axes
    velocity: Vec
    angular_velocity: Vec


class Mobility(NamedTuple):
    """The inverses of the hull's mass along its own axes, and of its inertia about them."""

    linear: Vec
    angular: Vec


@part
def corner_signs(k: int) -> Vec:
    """Which side of each axis corner `k` of a box lies on, by the bits of `k`."""
    return (k & 1) * 2.0 - 1.0, (k & 2) - 1.0, (k & 4) * 0.5 - 1.0


@part
def settled(sweep: Callable[..., tuple[Hull, float]], hull: Hull, *obstacle: Any) -> tuple[Hull, bool]:
    """The hull with the velocities that keep it out of an obstacle, and whether it touched.

    `sweep` is `off_pool` or `off_prop`. It goes over the contacts once, and tells the greatest speed that it took away.
    """
    touched = False
    for _ in range(SWEEPS):
        hull, worst = sweep(hull, *obstacle)
        touched |= worst > 0
        if worst < SETTLED:
            break
    return hull, touched


@part
def off_pool(
    hull: Hull, constants: Record, mobility: Mobility, pool: Record, rooms: np.ndarray, travel: float
) -> tuple[Hull, float]:
    """`rooms` are lower bounds on each corner's gap to the floor, then on each one's to the wall. Only those that a
    step of `travel` could close are measured, and brought up to date.
    """
    worst = 0.0
    for k in range(16):
        if rooms[k] <= REBOUND * travel:
            arm = to_world(hull.axes, times(corner_signs(k), vec(constants.half_size)))
            corner = add(hull.position, arm)
            gap, normal = floor_gap(pool, corner) if k < 8 else wall_gap(pool, corner)
            rooms[k] = min(gap, lip_clearance(pool, corner))
            hull, excess = _push(hull, constants, mobility, arm, normal, gap)
            worst = max(worst, excess)
    return hull, worst


@part
def off_prop(
    hull: Hull, constants: Record, mobility: Mobility, target: Vec, prop_axes: Axes, solids: np.ndarray
) -> tuple[Hull, float]:
    worst, offset = 0.0, sub(target, hull.position)
    for solid in solids:
        corner = to_body(hull.axes, add(offset, to_world(prop_axes, vec(solid.corner))))
        along = to_body(hull.axes, to_world(prop_axes, vec(solid.along)))
        across = to_body(hull.axes, to_world(prop_axes, vec(solid.across)))
        on_hull, on_solid = _closest(vec(constants.half_size), corner, along, across)
        apart = sub(on_hull, on_solid)
        normal = to_world(hull.axes, unit(apart if norm(apart) > 1e-9 else scale(on_solid, -1.0)))
        hull, excess = _push(
            hull, constants, mobility, to_world(hull.axes, on_hull), normal, norm(apart) - solid.radius
        )
        worst = max(worst, excess)
    return hull, worst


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
def _push(hull: Hull, constants: Record, mobility: Mobility, arm: Vec, normal: Vec, gap: float) -> tuple[Hull, float]:
    """Stop the point at `arm` from closing more than `gap` in this step: no bounce, Coulomb friction.

    It also returns the speed that it took away.
    """
    excess = -dot(_point_velocity(hull, arm), normal) - gap * (1.0 if gap > 0 else RECOVERY) / constants.physics_step
    if excess <= 0:
        return hull, 0.0
    impulse = excess / _inverse_mass(hull, mobility, arm, normal)
    hull = _after_impulse(hull, mobility, arm, scale(normal, impulse))
    velocity = _point_velocity(hull, arm)
    slip = sub(velocity, scale(normal, dot(velocity, normal)))
    grip = min(norm(slip) / _inverse_mass(hull, mobility, arm, unit(slip)), constants.friction * impulse)
    return _after_impulse(hull, mobility, arm, scale(unit(slip), -grip)), excess


@part
def _point_velocity(hull: Hull, arm: Vec) -> Vec:
    return add(hull.velocity, cross(hull.angular_velocity, arm))


@part
def _response(hull: Hull, inverses: Vec, impulse: Vec) -> Vec:
    return to_world(hull.axes, times(to_body(hull.axes, impulse), inverses))


@part
def _inverse_mass(hull: Hull, mobility: Mobility, arm: Vec, direction: Vec) -> float:
    """The speed along `direction` that a unit impulse along it gives the point at `arm`."""
    moment = cross(arm, direction)
    linear = dot(direction, _response(hull, mobility.linear, direction))
    return max(linear + dot(moment, _response(hull, mobility.angular, moment)), 1e-12)


@part
def _after_impulse(hull: Hull, mobility: Mobility, arm: Vec, impulse: Vec) -> Hull:
    velocity = add(hull.velocity, _response(hull, mobility.linear, impulse))
    angular_velocity = add(hull.angular_velocity, _response(hull, mobility.angular, cross(arm, impulse)))
    return Hull(hull.position, hull.axes, velocity, angular_velocity)
