"""Floor, wall and surface, by casting one ray per pixel.

Pixels go through in tiles of fixed size, in float32 and without branches, so that each loop compiles to SIMD code.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sim.camera import Frame
from sim.kernel import Record, part, record
from sim.vectors import Vec, vec
from sim.world import Pool

f32: Any = np.float32
ZERO, HALF, ONE, TWO = f32(0), f32(0.5), f32(1), f32(2)

TILE = 512
_LANES = (np.float32, (TILE,))
RAYS = np.dtype([("x", *_LANES), ("y", *_LANES), ("z", *_LANES)], align=True)  # unit vectors
SCRATCH = np.dtype(
    [
        *RAYS.descr,  # the rays in the world frame
        ("distance", *_LANES),  # to the nearest floor, wall or surface
        ("lit", *_LANES),  # cosine between the sun and the normal there
        ("facing", *_LANES),  # cosine between the ray and the normal there
        ("mottle", *_LANES),  # texture, about -1 to 1
        *((channel, *_LANES) for channel in ("red", "green", "blue")),  # 0 to 255
    ],
    align=True,
)

FAR = f32(1000)
FADED = 6.0  # fog density × distance beyond which a surface changes no pixel


class _Look(NamedTuple):
    """What a pixel's three channels share."""

    kept: float
    solid: float
    albedo: float
    lit: float
    sky: float
    glare: float
    ambient: float


def rays_of(lens: Record, image_size: tuple[int, int]) -> np.ndarray:
    """The ray through each pixel's centre in the camera frame, in reading order and padded to whole tiles."""
    height, width = image_size
    rows, columns = np.divmod(np.arange(math.ceil(height * width / TILE) * TILE).reshape(-1, TILE), width)
    x, y = (columns + 0.5 - width / 2) / lens["focal"], (height / 2 - rows - 0.5) / lens["focal"]
    length = np.sqrt(x * x + y * y + 1)
    rays = np.empty(len(x), RAYS)
    rays["x"], rays["y"], rays["z"] = x / length, y / length, 1 / length
    return rays


def basin_of(pool: Pool) -> Record:
    """The pool as it is drawn: above its upright foot, the wall is the quadric that best fits its facets."""
    radius, height = np.array(pool.wall[1:]).T
    squared, linear, constant = np.polyfit(height, radius**2, 2)  # radius² as a polynomial in height
    return record({**pool.plain(), "foot": radius[0], "quadric": (min(squared, 0.0), linear, constant)})


@part
def transmittance(optical_depth: float) -> float:
    """exp(-x) to within 0.0002, from multiplications alone."""
    x = min(optical_depth * f32(1 / 16), f32(1.5))
    value = ONE - x * (ONE - x * (HALF - x * f32(1 / 6)))
    value *= value
    value *= value
    value *= value
    return value * value


@part
def cast(tile: Record, rays: Record, eye: Frame, basin: Record, water: Record, focal: float) -> None:
    """Fill in the tile's distances and colours."""
    x, _, z = eye.origin
    sun = vec(water.sun)
    sight = FADED / max(water.fog_density, 1e-6)
    _hit_planes(tile, rays, eye, basin, sun)
    if math.hypot(x, z) - basin.bowl_radius < sight:
        _hit_bowl(tile, eye.origin, basin, sun)
    for offset in (basin.arc_offset, -basin.arc_offset):
        if basin.foot - math.hypot(x, z + offset) < sight:
            _hit_wall(tile, (x, eye.origin[1], z + offset), basin, sun)
    _texture(tile, eye.origin, focal)
    _shade(tile, eye.origin, basin, water, focal)


@part
def _single(a: Vec) -> Vec:
    return f32(a[0]), f32(a[1]), f32(a[2])


@part
def _saturate(value: float) -> float:
    return min(max(value, ZERO), ONE)


@part
def _hit_planes(tile: Record, rays: Record, eye: Frame, basin: Record, sun: Vec) -> None:
    right, up, forward = _single(eye.axes[0]), _single(eye.axes[1]), _single(eye.axes[2])
    above, below = f32(basin.surface - eye.origin[1]), f32(max(eye.origin[1] - basin.shelf, 0.0))
    lit = f32(sun[1])
    for k in range(TILE):
        x, y, z = rays.x[k], rays.y[k], rays.z[k]
        rise = x * right[1] + y * up[1] + z * forward[1]
        tile.x[k] = x * right[0] + y * up[0] + z * forward[0]
        tile.y[k] = rise
        tile.z[k] = x * right[2] + y * up[2] + z * forward[2]
        tile.distance[k] = min((above if rise > ZERO else below) / max(abs(rise), f32(1e-6)), FAR)
        tile.lit[k] = lit
        tile.facing[k] = abs(rise)


@part
def _hit_bowl(tile: Record, origin: Vec, basin: Record, sun: Vec) -> None:
    """The inside of the bowl's sphere, below the lip. The lip's low outer face is not drawn."""
    x, y, z = _single((origin[0], origin[1] - basin.bowl_curvature, origin[2]))
    sun_x, sun_y, sun_z = _single(sun)
    outside = f32(origin[0] ** 2 + (origin[1] - basin.bowl_curvature) ** 2 + origin[2] ** 2 - basin.bowl_curvature**2)
    lip = f32(-math.sqrt(basin.bowl_curvature**2 - basin.bowl_radius**2))
    inverse = f32(1 / basin.bowl_curvature)
    low_inside = origin[1] < basin.shelf
    for k in range(TILE):
        along = x * tile.x[k] + y * tile.y[k] + z * tile.z[k]
        square = along * along - outside
        root = np.sqrt(max(square, ZERO))
        distance = root - along
        # From outside, the ray must enter the sphere before the shelf stops it.
        enters = (-root - along < tile.distance[k]) | low_inside
        hit = (square > ZERO) & (distance > ZERO) & (y + distance * tile.y[k] < lip) & enters
        towards_sun = (x + distance * tile.x[k]) * sun_x + (y + distance * tile.y[k]) * sun_y
        towards_sun += (z + distance * tile.z[k]) * sun_z
        tile.distance[k] = distance if hit else tile.distance[k]
        tile.lit[k] = -towards_sun * inverse if hit else tile.lit[k]
        tile.facing[k] = root * inverse if hit else tile.facing[k]


@part
def _hit_wall(tile: Record, origin: Vec, basin: Record, sun: Vec) -> None:
    """One arc of the wall, with `origin` measured from its centre: the water fills a cylinder and a quadric."""
    squared, linear, constant = vec(basin.quadric)
    from_axis = origin[0] ** 2 + origin[2] ** 2
    outside_foot = f32(from_axis - basin.foot**2)
    outside = f32(from_axis - (squared * origin[1] + linear) * origin[1] - constant)
    slope, bend = f32(squared * origin[1] + linear / 2), f32(squared)
    x, _, z = _single(origin)
    sun_x, sun_y, sun_z = _single(sun)
    for k in range(TILE):
        dx, dy, dz = tile.x[k], tile.y[k], tile.z[k]
        level, outwards = dx * dx + dz * dz + f32(1e-9), x * dx + z * dz
        foot = (np.sqrt(max(outwards * outwards - level * outside_foot, ZERO)) - outwards) / level
        a, b = level - bend * dy * dy, outwards - slope * dy
        curve = (np.sqrt(max(b * b - a * outside, ZERO)) - b) / a
        # A ray from above the slope reaches the foot's cylinder only if it enters it before it meets the slope.
        reaches_foot = (foot > curve) & (-foot - TWO * outwards / level < curve)
        distance = max(foot if reaches_foot else curve, ZERO)
        normal_x, normal_z = -(x + distance * dx), -(z + distance * dz)
        normal_y = ZERO if reaches_foot else slope + bend * distance * dy
        inverse = ONE / np.sqrt(normal_x * normal_x + normal_y * normal_y + normal_z * normal_z)
        hit = distance < tile.distance[k]
        tile.distance[k] = distance if hit else tile.distance[k]
        tile.lit[k] = (normal_x * sun_x + normal_y * sun_y + normal_z * sun_z) * inverse if hit else tile.lit[k]
        tile.facing[k] = abs(normal_x * dx + normal_y * dy + normal_z * dz) * inverse if hit else tile.facing[k]


@part
def _wave(turns: float) -> float:
    """Close to a sine of period 1."""
    phase = turns - np.floor(turns) - HALF
    return phase * (f32(8) - f32(16) * abs(phase))


@part
def _texture(tile: Record, origin: Vec, focal: float) -> None:
    """Three octaves of warped waves, each fading out before a pixel grows too large to show it."""
    eye_x, eye_y, eye_z = _single(origin)
    pixel = f32(1 / focal)
    for k in range(TILE):
        distance = tile.distance[k]
        y = eye_y + distance * tile.y[k]
        u, v = eye_x + distance * tile.x[k] + f32(0.35) * y, eye_z + distance * tile.z[k] - f32(0.6) * y
        footprint = distance * pixel / max(tile.facing[k], f32(0.02))  # m
        a = _wave(f32(0.31) * u + f32(0.17) * v + f32(0.23) * y)
        b = _wave(f32(0.37) * v - f32(0.13) * u + f32(0.3) * a)
        c = _wave(f32(0.93) * u - f32(0.41) * v + f32(0.4) * b + f32(0.7) * y)
        d = _wave(f32(1.13) * v + f32(0.52) * u + f32(0.3) * (a + c))
        e = _wave(f32(3.1) * u + f32(1.3) * v + f32(0.6) * d - f32(2.9) * y)
        f = _wave(f32(3.7) * v - f32(1.1) * u + f32(0.6) * c + f32(0.2) * e)
        coarse = a * b * _saturate(f32(1.5) - f32(2) * footprint)
        middle = c * d * _saturate(f32(1.5) - f32(6) * footprint)
        fine = e * f * _saturate(f32(1.5) - f32(20) * footprint)
        tile.mottle[k] = f32(0.4) * (coarse + middle) + f32(0.3) * fine


@part
def _shade(tile: Record, origin: Vec, basin: Record, water: Record, focal: float) -> None:
    fog, sunlight, ground = _single(vec(water.fog_colour)), _single(vec(water.sunlight)), _single(vec(basin.colour))
    sun_x, sun_y, sun_z = _single(vec(water.sun))
    density, ambient, pixels = f32(water.fog_density), f32(water.ambient), f32(focal)
    eye_x, depth, bridge = f32(origin[0]), f32(basin.surface - origin[1]), f32(basin.bridge_half_width)
    for k in range(TILE):
        distance, rise, mottle = tile.distance[k], tile.y[k], tile.mottle[k]
        kept = transmittance(density * distance)
        # The share of the pixel below the waterline, which softens that edge.
        solid = _saturate((depth - distance * rise) * pixels / (distance + f32(1e-3)))
        albedo, lit = ONE + f32(0.35) * mottle, max(tile.lit[k], ZERO)

        # From below, the surface mirrors the water at a glance and lets the sky through when seen steeply.
        open_sky = _saturate(f32(0.6) + TWO * (abs(eye_x + distance * tile.x[k]) - bridge))
        sky = _saturate(f32(0.12) + rise * (f32(0.9) + f32(0.5) * mottle) + f32(0.15) * mottle) * open_sky
        glare = _saturate(tile.x[k] * sun_x + rise * sun_y + tile.z[k] * sun_z + f32(0.02) * mottle)
        glare *= glare
        glare *= glare
        glare *= glare
        glare *= glare
        glare = glare * (f32(0.3) + glare * glare * glare) * open_sky

        look = _Look(kept, solid, albedo, lit, sky, glare, ambient)
        tile.red[k] = _level(look, ground[0], sunlight[0], fog[0])
        tile.green[k] = _level(look, ground[1], sunlight[1], fog[1])
        tile.blue[k] = _level(look, ground[2], sunlight[2], fog[2])


@part
def _level(look: _Look, ground: float, sunlight: float, fog: float) -> float:
    """One channel of one pixel, 0 to 255."""
    floor = ground * look.albedo * (look.ambient + sunlight * look.lit)
    surface = fog + (look.ambient + HALF * (sunlight - fog)) * look.sky + sunlight * look.glare
    colour = fog + (surface + (floor - surface) * look.solid - fog) * look.kept
    return _saturate(colour) * f32(255) + HALF
