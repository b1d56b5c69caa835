"""The solid shape of the pool: a lens-shaped wall around a shelf, with a bowl in the middle."""

import math

from sim.kernel import Record, part
from sim.vectors import Vec, clamp, norm, unit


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
    """How far `point` is from the wall, negative inside it, and the wall's normal there."""
    x, y, z = point
    across = z + math.copysign(pool.arc_offset, z)
    radius = math.sqrt(x * x + across * across)
    nearest, gap, outwards, upwards = math.inf, 0.0, 0.0, 0.0
    for k in range(len(pool.wall) - 1):
        run, rise = pool.wall[k + 1, 0] - pool.wall[k, 0], pool.wall[k + 1, 1] - pool.wall[k, 1]
        out, up = radius - pool.wall[k, 0], y - pool.wall[k, 1]
        length = math.sqrt(run * run + rise * rise)
        along = clamp((out * run + up * rise) / length**2, 0.0, 1.0)
        distance = math.sqrt((out - along * run) ** 2 + (up - along * rise) ** 2)
        if distance < nearest:
            nearest, outwards, upwards = distance, -rise / length, run / length
            gap = math.copysign(distance, out * outwards + up * upwards)
    return gap, (outwards * x / radius, upwards, outwards * across / radius)


@part
def clearance(pool: Record, point: Vec) -> float:
    """A lower bound on the distance from `point` to the floor and the wall."""
    x, y, z = point
    gap = min(floor_gap(pool, point)[0], wall_gap(pool, point)[0])
    lip = pool.bowl_curvature - math.sqrt(pool.bowl_curvature**2 - pool.bowl_radius**2)
    return min(gap, max(y - max(lip, pool.shelf), abs(math.sqrt(x * x + z * z) - pool.bowl_radius)))
