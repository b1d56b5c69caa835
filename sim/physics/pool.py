"""The solid shape of the pool: a lens-shaped wall around a shelf, with a bowl in the middle."""

import math

from sim.kernel import Record, part
from sim.vectors import Vec, clamp, norm, unit

WALL_MARGIN = 0.5  # m


@part
def floor_gap(pool: Record, point: Vec) -> tuple[float, Vec]:
    """How far `point` is from the floor, negative inside it, and the floor's normal there."""
    x, y, z = point
    inside_lip = pool.bowl_radius - math.sqrt(x * x + z * z)
    if inside_lip <= 0:
        return y - pool.shelf, (0.0, 1.0, 0.0)
    inwards = (-x, pool.bowl_curvature - y, -z)
    gap = pool.bowl_curvature - norm(inwards)
    if inside_lip < -gap:  # came in through the outer face of the lip, which stands proud of the shelf
        return -inside_lip, unit((x, 0.0, z))
    return gap, unit(inwards)


@part
def wall_gap(pool: Record, point: Vec) -> tuple[float, Vec]:
    """How far `point` is from the wall, negative inside it, and the wall's normal there.

    More than WALL_MARGIN from it, the gap is only a lower bound.
    """
    x, y, z = point
    across = z + math.copysign(pool.arc_offset, z)
    radius = math.sqrt(x * x + across * across)
    innermost = math.inf
    for k in range(len(pool.wall)):
        innermost = min(innermost, pool.wall[k, 0])
    if innermost - radius > WALL_MARGIN:
        return innermost - radius, (-x / max(radius, 1e-9), 0.0, -across / max(radius, 1e-9))
    nearest, side, outwards, upwards = math.inf, 0.0, 0.0, 0.0
    for k in range(len(pool.wall) - 1):
        run, rise = pool.wall[k + 1, 0] - pool.wall[k, 0], pool.wall[k + 1, 1] - pool.wall[k, 1]
        out, up = radius - pool.wall[k, 0], y - pool.wall[k, 1]
        along = clamp((out * run + up * rise) / (run * run + rise * rise), 0.0, 1.0)
        square = (out - along * run) ** 2 + (up - along * rise) ** 2
        if square < nearest:
            nearest, side, outwards, upwards = square, up * run - out * rise, -rise, run
    normal = outwards * x / radius, upwards, outwards * across / radius
    return math.copysign(math.sqrt(nearest), side), unit(normal)


@part
def lip_clearance(pool: Record, point: Vec) -> float:
    """A lower bound on the distance from `point` to the bowl's lip, which `floor_gap` sees only from within it."""
    x, y, z = point
    lip = pool.bowl_curvature - math.sqrt(pool.bowl_curvature**2 - pool.bowl_radius**2)
    return max(y - max(lip, pool.shelf), abs(math.sqrt(x * x + z * z) - pool.bowl_radius))


@part
def clearances(pool: Record, point: Vec) -> tuple[float, float]:
    """Lower bounds on the distances from `point` to the floor and to the wall."""
    return min(floor_gap(pool, point)[0], lip_clearance(pool, point)), wall_gap(pool, point)[0]
