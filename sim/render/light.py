"""The image formation model: what the water does to light on its way down, and from a surface to the camera.

Per channel, something of colour J at depth d and range z is seen as (Akkaynak and Treibitz, CVPR 2018)

    I = J·exp(-Kd·d)·exp(-βD·z) + B∞·(1 - exp(-βB·z))

Summing the light that is scattered once along a ray which climbs by `rise` per metre gives βB = βD - Kd·rise, and B∞ in
proportion to b·exp(-Kd·d)/βB at the camera's depth. Plain fog is the case of Kd = 0 and one β for all channels.

Here and in the rest of the shader, `optics` is None for plain fog. Numba then drops the branches that it guards, so
plain fog neither runs nor compiles them.
"""

import math
from typing import NamedTuple

from sim.kernel import Record, part
from sim.simd import ONE, ZERO, f32, saturate, single, transmittance, wave
from sim.vectors import Vec, add, scale, times, vec

FADED = 6.0  # attenuation × distance beyond which a surface changes no pixel
BRIGHTEST = f32(-24)  # the least optical depth, which keeps the surface finite when seen from the abyss
COARSEST_DAPPLE = f32(0.24)  # m of footprint at which caustics have faded out, before they would alias
WINDOW = f32(0.66)  # the rise above which the surface lets the sky in, and below which it is a mirror


class Light(NamedTuple):
    """One frame's light at the camera's depth, in float32. Triples are red, green and blue, but for `sun`."""

    sun: Vec  # unit vector towards it
    sunlight: Vec
    ambient: Vec
    veil: Vec  # B∞ along a level ray
    attenuation: Vec  # βD, 1/m
    dimming: Vec  # Kd, 1/m
    depth: float  # m
    sight: float  # m at which even the clearest channel has faded
    time: float  # s on the waves' clock
    halo: float
    waves: float
    caustics: float


@part
def light_of(water: Record, optics: Record | None, depth: float, seconds: float) -> Light:
    sunlight, ambient, veil = vec(water.sunlight), (water.ambient, water.ambient, water.ambient), vec(water.fog_colour)
    attenuation, dimming = (water.fog_density, water.fog_density, water.fog_density), (0.0, 0.0, 0.0)
    time, halo, waves, caustics = 0.0, 0.0, 0.0, 0.0
    if optics is not None:
        attenuation, dimming = times(attenuation, vec(optics.attenuation)), times(attenuation, vec(optics.dimming))
        left = math.exp(-dimming[0] * depth), math.exp(-dimming[1] * depth), math.exp(-dimming[2] * depth)
        sunlight, ambient = times(sunlight, left), times(ambient, left)
        veil = times(times(veil, vec(optics.albedo)), add(ambient, scale(sunlight, max(water.sun[1], 0.0))))
        time, halo, waves, caustics = optics.epoch + seconds, optics.halo, optics.waves, optics.caustics
    sight = FADED / max(min(attenuation[0], min(attenuation[1], attenuation[2])), 1e-6)
    return Light(
        single(vec(water.sun)),
        single(sunlight),
        single(ambient),
        single(veil),
        single(attenuation),
        single(dimming),
        f32(depth),
        f32(sight),
        f32(time),
        f32(halo),
        f32(waves),
        f32(caustics),
    )


@part
def shining(light: Light, colour: Vec, lit: float) -> Vec:
    """A matt surface of this colour at the camera's depth. `lit` is the share of the sunlight that it catches."""
    return (
        colour[0] * (light.ambient[0] + light.sunlight[0] * lit),
        colour[1] * (light.ambient[1] + light.sunlight[1] * lit),
        colour[2] * (light.ambient[2] + light.sunlight[2] * lit),
    )


@part
def through_water(light: Light, optics: Record | None, own: Vec, distance: float, rise: float, to_sun: float) -> Vec:
    """What reaches the camera along a ray. `own` is from `shining`, and `to_sun` the ray's cosine with the sun."""
    veil = light.veil
    if optics is None:
        kept = transmittance(light.attenuation[1] * distance)
        return (  # with no exposure to follow, white is the limit
            min(veil[0] + (own[0] - veil[0]) * kept, ONE),
            min(veil[1] + (own[1] - veil[1]) * kept, ONE),
            min(veil[2] + (own[2] - veil[2]) * kept, ONE),
        )
    glow = ONE + light.halo * to_sun
    return (
        _channel(own[0], veil[0] * glow, light.attenuation[0], light.dimming[0] * rise, distance),
        _channel(own[1], veil[1] * glow, light.attenuation[1], light.dimming[1] * rise, distance),
        _channel(own[2], veil[2] * glow, light.attenuation[2], light.dimming[2] * rise, distance),
    )


@part
def _channel(own: float, veil: float, attenuation: float, brightening: float, distance: float) -> float:
    # One exponential serves both terms: exp(-βB·z) is exp(-βD·z) times the light gained by being shallower.
    net = attenuation - brightening
    net = net if abs(net) > f32(1e-3) else f32(1e-3)  # the result is smooth where βB passes through zero
    kept, endless = transmittance(max(net * distance, BRIGHTEST)), veil * attenuation / net
    return endless + (own - endless) * kept


@part
def dappled(light: Light, point: Vec, footprint: float) -> float:
    """Caustics: the factor by which the waves gather sunlight at a point, over `footprint` metres. Its mean is 1."""
    slant = point[1] / max(light.sun[1], f32(0.3))
    u, v, time = point[0] - slant * light.sun[0], point[2] - slant * light.sun[2], light.time
    a = wave(f32(1.7) * u + f32(0.6) * v + f32(0.53) * time)
    b = wave(f32(1.9) * v - f32(0.7) * u - f32(0.41) * time + f32(0.3) * a)
    c = wave(f32(0.9) * u - f32(1.1) * v + f32(0.29) * time + f32(0.2) * a)
    net = max(ONE - abs(a + b + c), ZERO)  # bright lines where the three cancel
    return ONE + light.caustics * saturate(f32(5) * (COARSEST_DAPPLE - footprint)) * (f32(5.6) * net * net - ONE)


@part
def window(rise: float) -> float:
    """Snell's window: 1 where a ray leaves through the surface, and 0 where it is wholly reflected."""
    return saturate(f32(0.5) + f32(4) * (rise - WINDOW))
