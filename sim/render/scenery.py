"""The colour of floor, wall and surface, for one tile of rays that have been cast."""

import numpy as np

from sim.kernel import Record, part
from sim.render.background import FAR
from sim.render.light import COARSEST_DAPPLE, Light, dappled, shining, through_water, window
from sim.simd import HALF, ONE, TILE, TWO, ZERO, any_above, any_below, f32, saturate, single, tile_of, wave
from sim.vectors import Vec, vec

LOOKS = tile_of(
    *("u", "v", "w"),  # where the texture is read
    "footprint",  # m that the pixel covers there
    "solid",  # the share of the pixel below the waterline, which softens that edge
    *("first", "second"),  # the latest octave's two waves
    "mottle",  # texture, about -1 to 1
    *("red", "green", "blue"),  # the light that leaves it
)

# Each octave multiplies two waves, which the previous octave's waves bend.
_OCTAVE = np.dtype(
    [
        ("first", np.float32, 4),  # turns for a unit of u, v, w and the previous second wave
        ("second", np.float32, 4),  # and of u, v, the previous first wave and this one
        ("weight", np.float32),
        ("finest", np.float32),  # the footprint at which it has faded out, before it would alias
    ]
)
_OCTAVES = np.array(
    [
        ((0.31, 0.17, 0.23, 0.0), (-0.13, 0.37, 0.0, 0.3), 0.4, 0.75),
        ((0.93, -0.41, 0.7, 0.4), (0.52, 1.13, 0.3, 0.3), 0.4, 0.25),
        ((3.1, 1.3, -2.9, 0.6), (-1.1, 3.7, 0.6, 0.2), 0.3, 0.075),
    ],
    _OCTAVE,
)
RIPPLE_SPEED = f32(0.6)  # units of w a second
RIPPLE_SHARPNESS = f32(0.45)  # waves stand up, so a glancing pixel covers this much less of them than of a plane


@part
def shade(
    canvas: np.ndarray,
    start: int,
    looks: Record,
    hits: Record,
    eye: Vec,
    focal: float,
    basin: Record,
    light: Light,
    optics: Record | None,
) -> None:
    """Paint the tile that begins at pixel `start` of the canvas."""
    _survey(looks, hits, single(eye), f32(focal), light, optics)
    for octave in _OCTAVES:
        if not any_below(looks.footprint, octave.finest):
            break
        _add_octave(looks, octave)
    if optics is not None and any_above(looks.solid, ZERO) and any_below(looks.footprint, COARSEST_DAPPLE):
        _dapple(looks, hits, single(eye), light)
    _light_ground(looks, hits, single(vec(basin.colour)), light)
    if any_below(looks.solid, ONE):
        _add_surface(looks, hits, f32(eye[0]), f32(basin.bridge_half_width), light, optics)
    _paint(canvas, start, looks, hits, light, optics)


@part
def _survey(looks: Record, hits: Record, eye: Vec, focal: float, light: Light, optics: Record | None) -> None:
    pixel = ONE / focal
    for k in range(TILE):
        distance, climb = hits.distance[k], hits.distance[k] * hits.y[k]
        height = eye[1] + climb
        solid = saturate((light.depth - climb) * focal / (distance + f32(1e-3)))
        footprint = distance * pixel / max(hits.facing[k], f32(0.02))
        u = eye[0] + distance * hits.x[k] + f32(0.35) * height
        v = eye[2] + distance * hits.z[k] - f32(0.6) * height
        w = height
        if optics is not None and solid < HALF:  # the same texture, finer and moving, is the surface's ripples
            u, v, w, footprint = TWO * u, TWO * v, RIPPLE_SPEED * light.time, RIPPLE_SHARPNESS * footprint
        looks.u[k], looks.v[k], looks.w[k], looks.solid[k] = u, v, w, solid
        looks.footprint[k] = footprint if distance < light.sight else FAR
        looks.mottle[k] = ZERO


@part
def _add_octave(looks: Record, octave: Record) -> None:
    a = octave.first[0], octave.first[1], octave.first[2], octave.first[3]
    b = octave.second[0], octave.second[1], octave.second[2], octave.second[3]
    weight, fading = octave.weight, f32(1.5) * octave.weight / octave.finest
    for k in range(TILE):
        u, v = looks.u[k], looks.v[k]
        first = wave(a[0] * u + a[1] * v + a[2] * looks.w[k] + a[3] * looks.second[k])
        second = wave(b[0] * u + b[1] * v + b[2] * looks.first[k] + b[3] * first)
        looks.first[k], looks.second[k] = first, second
        looks.mottle[k] += min(max(f32(1.5) * weight - fading * looks.footprint[k], ZERO), weight) * first * second


@part
def _dapple(looks: Record, hits: Record, eye: Vec, light: Light) -> None:
    for k in range(TILE):
        distance = hits.distance[k]
        point = eye[0] + distance * hits.x[k], eye[1] + distance * hits.y[k], eye[2] + distance * hits.z[k]
        hits.lit[k] *= dappled(light, point, looks.footprint[k])


@part
def _light_ground(looks: Record, hits: Record, colour: Vec, light: Light) -> None:
    for k in range(TILE):
        red, green, blue = shining(light, colour, max(hits.lit[k], ZERO))
        albedo = (ONE + f32(0.35) * looks.mottle[k]) * looks.solid[k]
        looks.red[k], looks.green[k], looks.blue[k] = red * albedo, green * albedo, blue * albedo


@part
def _add_surface(looks: Record, hits: Record, eye_x: float, bridge: float, light: Light, optics: Record | None) -> None:
    """From below, the surface mirrors the water at a glance and lets the sky through when seen steeply."""
    bridge = bridge if bridge > ZERO else -FAR  # with no width, it casts no soft shadow either
    sun, sunlight, veil = light.sun, light.sunlight, light.veil
    daylight = (
        light.ambient[0] + HALF * (sunlight[0] - veil[0]),
        light.ambient[1] + HALF * (sunlight[1] - veil[1]),
        light.ambient[2] + HALF * (sunlight[2] - veil[2]),
    )
    for k in range(TILE):
        rise, mottle, mirror = hits.y[k], looks.mottle[k], ONE - looks.solid[k]
        clear = mirror * saturate(f32(0.6) + TWO * (abs(eye_x + hits.distance[k] * hits.x[k]) - bridge))
        if optics is None:
            sky = clear * saturate(f32(0.12) + rise * (f32(0.9) + HALF * mottle) + f32(0.15) * mottle)
        else:
            sky = clear * window(rise + HALF * light.waves * mottle)
            mirror *= ONE + light.waves * mottle  # a ripple's slope decides how deep, and so how dark, it looks
        glare = saturate(hits.x[k] * sun[0] + rise * sun[1] + hits.z[k] * sun[2] + f32(0.02) * mottle)
        glare *= glare
        glare *= glare
        glare *= glare
        glare *= glare
        glare *= (f32(0.3) + glare * glare * glare) * clear
        looks.red[k] += veil[0] * mirror + daylight[0] * sky + sunlight[0] * glare
        looks.green[k] += veil[1] * mirror + daylight[1] * sky + sunlight[1] * glare
        looks.blue[k] += veil[2] * mirror + daylight[2] * sky + sunlight[2] * glare


@part
def _paint(canvas: np.ndarray, start: int, looks: Record, hits: Record, light: Light, optics: Record | None) -> None:
    red, green, blue, distances = canvas[0, start:], canvas[1, start:], canvas[2, start:], canvas[3, start:]
    for k in range(TILE):
        own, distance, rise = (looks.red[k], looks.green[k], looks.blue[k]), hits.distance[k], hits.y[k]
        to_sun = hits.x[k] * light.sun[0] + rise * light.sun[1] + hits.z[k] * light.sun[2]
        red[k], green[k], blue[k] = through_water(light, optics, own, distance, rise, to_sun)
        distances[k] = distance
