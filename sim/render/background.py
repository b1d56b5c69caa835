"""Where the ray through each pixel meets floor, wall or surface.

Each loop is short, because the processor can overlap its turns only if none waits long for its own results.
"""

import math

import numpy as np

from sim.kernel import Record, part, record
from sim.render.projection import Transform
from sim.scene import Pool
from sim.simd import ONE, TILE, TWO, ZERO, aligned, any_below, f32, single, tile_of
from sim.vectors import Vec, vec

RAYS = tile_of("x", "y", "z")  # unit vectors
HITS = tile_of(
    *("x", "y", "z"),  # the rays in the world frame
    "distance",  # to the nearest floor, wall or surface
    "lit",  # cosine between the sun and the normal there
    "facing",  # cosine between the ray and the normal there
    "wall",  # distance to the arc of wall in hand
    "flare",  # the upward part of its normal, against the radius as the inward part
)

FAR = f32(1000)


def rays_of(lens: Record, image_size: tuple[int, int]) -> np.ndarray:
    """The ray through each pixel's centre in the camera frame, in reading order and padded to whole tiles."""
    height, width = image_size
    rays = aligned(math.ceil(height * width / TILE), RAYS)
    rows, columns = np.divmod(np.arange(len(rays) * TILE).reshape(-1, TILE), width)
    x, y = (columns + 0.5 - width / 2) / lens["focal"], (height / 2 - rows - 0.5) / lens["focal"]
    length = np.sqrt(x * x + y * y + 1)
    rays["x"], rays["y"], rays["z"] = x / length, y / length, 1 / length
    return rays


def basin_of(pool: Pool) -> Record:
    """The pool as it is drawn: above its upright foot, the wall is the quadric that best fits its facets."""
    radius, height = np.array(pool.wall[1:]).T
    squared, linear, constant = np.polyfit(height, radius**2, 2)  # radius² as a polynomial in height
    quadric = min(squared, 0.0), linear, constant
    lip = pool.bowl_curvature - math.sqrt(pool.bowl_curvature**2 - pool.bowl_radius**2)
    # Heights above which neither the bowl nor the foot can show. The fit may carry the foot into the next facet.
    return record({**pool.plain(), "foot": radius[0], "quadric": quadric, "lip": lip, "foot_top": height[1]})


@part
def widened(into: Record, rays: Record, factor: float) -> Record:
    """A tile's rays through a lens that sees this many times as far to the side."""
    if factor == 1:
        return rays
    for k in range(TILE):
        x, y, z = rays.x[k] * f32(factor), rays.y[k] * f32(factor), rays.z[k]
        inverse = ONE / np.sqrt(x * x + y * y + z * z)
        into.x[k], into.y[k], into.z[k] = x * inverse, y * inverse, z * inverse
    return into


@part
def cast(hits: Record, rays: Record, eye: Transform, basin: Record, sun: Vec, sight: float) -> None:
    """Fill in one tile. What lies beyond `sight` metres may be left out."""
    x, y, z = eye.origin
    _hit_planes(hits, rays, eye, basin, sun)
    bowl_in_sight = basin.bowl_radius > 0 and math.sqrt(x * x + z * z) - basin.bowl_radius < sight
    if bowl_in_sight and _sees_below(hits, basin.lip - y, sight):
        _hit_bowl(hits, eye.origin, basin, sun)
    for offset in (basin.arc_offset, -basin.arc_offset):
        from_centre = x, y, z + offset
        if basin.foot - math.sqrt(x * x + from_centre[2] ** 2) < sight and _hit_slope(hits, from_centre, basin, sight):
            if _sees_below(hits, basin.foot_top - y, sight):
                _hit_foot(hits, from_centre, basin)
            _take_wall(hits, from_centre, sun)


@part
def _sees_below(hits: Record, height: float, sight: float) -> bool:
    """Whether any ray is below this height over the eye anywhere within sight."""
    return height > 0 or any_below(hits.y, f32(height / sight))


@part
def _hit_planes(hits: Record, rays: Record, eye: Transform, basin: Record, sun: Vec) -> None:
    right, up, forward = single(eye.axes[0]), single(eye.axes[1]), single(eye.axes[2])
    above, below = f32(basin.surface - eye.origin[1]), f32(max(eye.origin[1] - basin.shelf, 0.0))
    for k in range(TILE):
        x, y, z = rays.x[k], rays.y[k], rays.z[k]
        rise = x * right[1] + y * up[1] + z * forward[1]
        hits.x[k] = x * right[0] + y * up[0] + z * forward[0]
        hits.y[k] = rise
        hits.z[k] = x * right[2] + y * up[2] + z * forward[2]
        inverse = ONE / (rise + f32(1e-20))
        hits.distance[k] = min(max(above * inverse, -below * inverse), FAR)
        hits.lit[k] = sun[1]
        hits.facing[k] = abs(rise)


@part
def _hit_bowl(hits: Record, origin: Vec, basin: Record, sun: Vec) -> None:
    """The inside of the bowl's sphere, below the lip. The lip's low outer face is not drawn."""
    x, y, z = single((origin[0], origin[1] - basin.bowl_curvature, origin[2]))
    outside = f32(origin[0] ** 2 + (origin[1] - basin.bowl_curvature) ** 2 + origin[2] ** 2 - basin.bowl_curvature**2)
    lip, inverse = f32(basin.lip - basin.bowl_curvature), f32(1 / basin.bowl_curvature)
    eye_to_sun = x * sun[0] + y * sun[1] + z * sun[2]
    low_inside = origin[1] < basin.shelf
    for k in range(TILE):
        dx, dy, dz, nearest = hits.x[k], hits.y[k], hits.z[k], hits.distance[k]
        along = x * dx + y * dy + z * dz
        square = along * along - outside
        root = np.sqrt(max(square, ZERO))
        distance = root - along
        # From outside, the ray must enter the sphere before the shelf stops it.
        enters = (-root - along < nearest) | low_inside
        hit = (square > ZERO) & (distance > ZERO) & (y + distance * dy < lip) & enters
        lit = -(eye_to_sun + distance * (dx * sun[0] + dy * sun[1] + dz * sun[2])) * inverse
        _take(hits, k, hit, distance, lit, root * inverse)


@part
def _hit_slope(hits: Record, origin: Vec, basin: Record, sight: float) -> bool:
    """The quadric of one arc, with `origin` measured from the arc's centre. Tells whether any of it may show."""
    squared, linear, constant = vec(basin.quadric)
    outside = f32(origin[0] ** 2 + origin[2] ** 2 - (squared * origin[1] + linear) * origin[1] - constant)
    slope, bend = f32(squared * origin[1] + linear / 2), f32(squared)
    x, _, z = single(origin)
    shows = False
    for k in range(TILE):
        dx, dy, dz = hits.x[k], hits.y[k], hits.z[k]
        a, b = dx * dx + dz * dz + f32(1e-9) - bend * dy * dy, x * dx + z * dz - slope * dy
        distance = (np.sqrt(max(b * b - a * outside, ZERO)) - b) / a
        hits.wall[k], hits.flare[k] = distance, slope + bend * distance * dy
        shows |= distance < min(hits.distance[k], sight)
    return shows


@part
def _hit_foot(hits: Record, origin: Vec, basin: Record) -> None:
    """A ray that meets the quadric inside the foot's cylinder goes on to that cylinder."""
    outside = f32(origin[0] ** 2 + origin[2] ** 2 - basin.foot**2)
    x, _, z = single(origin)
    for k in range(TILE):
        dx, dz, slope = hits.x[k], hits.z[k], hits.wall[k]
        level, outwards = dx * dx + dz * dz + f32(1e-9), x * dx + z * dz
        foot = (np.sqrt(max(outwards * outwards - level * outside, ZERO)) - outwards) / level
        inside = (level * slope + TWO * outwards) * slope + outside < ZERO
        flare = hits.flare[k]
        hits.wall[k], hits.flare[k] = foot if inside else slope, ZERO if inside else flare


@part
def _take_wall(hits: Record, origin: Vec, sun: Vec) -> None:
    x, _, z = single(origin)
    for k in range(TILE):
        dx, dy, dz, distance = hits.x[k], hits.y[k], hits.z[k], max(hits.wall[k], ZERO)
        normal_x, normal_y, normal_z = -(x + distance * dx), hits.flare[k], -(z + distance * dz)
        inverse = ONE / np.sqrt(normal_x * normal_x + normal_y * normal_y + normal_z * normal_z)
        lit = (normal_x * sun[0] + normal_y * sun[1] + normal_z * sun[2]) * inverse
        facing = abs(normal_x * dx + normal_y * dy + normal_z * dz) * inverse
        _take(hits, k, distance < hits.distance[k], distance, lit, facing)


@part
def _take(hits: Record, k: int, hit: bool, distance: float, lit: float, facing: float) -> None:
    before = hits.distance[k], hits.lit[k], hits.facing[k]
    hits.distance[k], hits.lit[k], hits.facing[k] = (distance, lit, facing) if hit else before
