"""Props' faces, and their reflections in the surface, painted over the scenery.

A post is narrower than a pixel at most starts, so a face is blended by the share of each pixel that it covers.
"""

import math
from typing import NamedTuple

import numpy as np

from sim.kernel import Record, part
from sim.render.light import Light, dappled, shining, through_water, window
from sim.render.projection import Quad, Transform, bounds_of, located, normal_of, quad_of
from sim.shapes import BALL, FLAT
from sim.simd import f32, single, wave
from sim.vectors import Vec, clamp, cross, dot, norm, scale, sub, to_body, unit, vec

DEPTH_SLACK = 0.01  # m by which a face may lie behind another and still be painted over it
WOBBLE = 0.03  # how far the roughest surface moves a reflection, on the image plane


class View(NamedTuple):
    """What all the faces of a frame share."""

    eye: Transform
    light: Light
    sun: Vec  # in the camera frame
    up: Vec  # likewise
    height: int
    width: int


@part
def view_of(eye: Transform, light: Light, height: int, width: int) -> View:
    sun = float(light.sun[0]), float(light.sun[1]), float(light.sun[2])
    return View(eye, light, to_body(eye.axes, sun), to_body(eye.axes, (0.0, 1.0, 0.0)), height, width)


@part
def mirrored(placed: Transform, view: View) -> Transform:
    """A prop's image in the surface, in the camera frame."""
    origin = sub(placed.origin, scale(view.up, 2 * (dot(placed.origin, view.up) - view.light.depth)))
    right, up, forward = placed.axes
    return Transform(origin, (_flipped(right, view.up), _flipped(up, view.up), _flipped(forward, view.up)))


@part
def _flipped(direction: Vec, up: Vec) -> Vec:
    return sub(direction, scale(up, 2 * dot(direction, up)))


@part
def draw_faces(
    canvas: np.ndarray,
    faces: np.ndarray,
    least_size: float,
    placed: Transform,
    reflected: bool,
    view: View,
    lens: Record,
    optics: Record | None,
) -> None:
    """One prop's faces, down to `least_size` metres. If `reflected`, then `placed` is from `mirrored`."""
    for face in faces:
        if face.size < least_size:
            break
        quad = quad_of(face, placed)
        if reflected and face.form == FLAT:  # a mirror turns clockwise corners anticlockwise
            quad = quad[3], quad[2], quad[1], quad[0]
        _draw_face(canvas, face, quad, reflected, view, lens, optics)


@part
def blend(canvas: np.ndarray, pixel: int, colour: Vec, cover: float) -> None:
    for channel in range(3):
        canvas[channel, pixel] += (colour[channel] - canvas[channel, pixel]) * f32(cover)


@part
def _edge(a: Vec, b: Vec, focal: float) -> Vec:
    """Its dot product with (x, y, 1) on the image plane is the distance inside the edge from `a` to `b`, in pixels."""
    x, y, z = cross(b, a)
    factor = focal / max(math.sqrt(x * x + y * y), 1e-12)
    return x * factor, y * factor, z * factor


@part
def _between(near_side: float, far_side: float) -> float:
    """The share of a pixel between two opposite edges, from its centre's distance inside each."""
    return max(clamp(near_side + 0.5, 0.0, 1.0) + clamp(far_side + 0.5, 0.0, 1.0) - 1.0, 0.0)


@part
def _rippled(view: View, x: float, y: float) -> tuple[float, float]:
    """How far the waves shift a reflection at this point of the image plane, and how much of it they leave."""
    light, ray = view.light, unit((x, y, 1.0))
    rise = max(dot(ray, view.up), 1e-3)
    point = located(view.eye, scale(ray, light.depth / rise))
    swell = wave(f32(1.9 * point[0] + 1.3 * point[2]) + f32(0.7) * light.time)
    chop = wave(f32(4.3 * point[2] - 3.1 * point[0]) - f32(1.1) * light.time + f32(0.4) * swell)
    left = (1.0 - window(f32(rise))) * (1.0 - 0.4 * light.waves * (1.0 + swell * chop))
    return WOBBLE * light.waves * 0.5 * (swell + chop), left


@part
def _draw_face(
    canvas: np.ndarray, face: Record, quad: Quad, reflected: bool, view: View, lens: Record, optics: Record | None
) -> None:
    left, bottom, right, top = bounds_of(quad, lens)
    if left > right:
        return
    height, width, focal, near, light = view.height, view.width, lens.focal, lens.near, view.light
    a, b, c, d = quad
    edges = _edge(a, b, focal), _edge(b, c, focal), _edge(c, d, focal), _edge(d, a, focal)
    normal = unit(normal_of(quad))
    plane, paint, form = dot(normal, a), single(vec(face.colour)), face.form
    nearest, farthest = min(a[2], b[2], c[2], d[2]), max(a[2], b[2], c[2], d[2])
    sun = _flipped(view.sun, view.up) if reflected else view.sun
    lit_ahead, lit_aside = dot(normal, sun), dot(unit(sub(d, a)), sun)
    lit_above = dot(unit(sub(b, a)), sun) if form == BALL else 0.0

    for row in range(max(int(height / 2 - top * focal), 0), min(int(height / 2 - bottom * focal) + 1, height)):
        y = (height / 2 - row - 0.5) / focal
        start, stop = left - 0.5 / focal, right + 0.5 / focal
        for edge in edges:  # narrow the row to where no edge is more than half a pixel away
            if abs(edge[0]) > 1e-9:
                crossing = -(edge[1] * y + edge[2] + 0.5) / edge[0]
                start, stop = (max(start, crossing), stop) if edge[0] > 0 else (start, min(stop, crossing))
        if start > stop:
            continue
        middle, opacity = width / 2, 1.0
        if optics is not None and reflected:
            shift, opacity = _rippled(view, (start + stop) / 2, y)
            middle, opacity = middle + shift * focal, opacity * optics.reflection
        for column in range(max(round(middle + start * focal), 0), min(round(middle + stop * focal), width)):
            ray = (column + 0.5 - middle) / focal, y, 1.0
            first, second, third, fourth = (
                dot(edges[0], ray),
                dot(edges[2], ray),
                dot(edges[1], ray),
                dot(edges[3], ray),
            )
            cover, aside, above = _between(first, second) * _between(third, fourth), 0.0, 0.0
            if form != FLAT:  # its normal swings from side to side across it
                aside = clamp((first - second) / (first + second + 1.0), -1.0, 1.0)
            if form == BALL:
                above = (fourth - third) / (third + fourth + 1.0)
                cover *= clamp((1.0 - math.sqrt(aside * aside + above * above)) * (first + second + 1.0) / 2, 0.0, 1.0)
            if cover <= 0:
                continue
            z = clamp(plane / min(dot(normal, ray), -1e-9), nearest, farthest)
            distance, climb, pixel = z * norm(ray), z * dot(ray, view.up), row * width + column
            blocked_beyond = distance - DEPTH_SLACK
            if optics is not None and reflected:
                if climb < light.depth:  # the image of a part that stands out of the water
                    continue
                blocked_beyond, climb = 0.9 * distance * light.depth / climb, 2 * light.depth - climb
            if z < near or canvas[3, pixel] < blocked_beyond:
                continue
            if cover > 0.5 and not reflected:
                canvas[3, pixel] = distance
            lit = lit_ahead
            if form != FLAT:
                lit = lit_aside * aside + lit_above * above + lit * math.sqrt(max(1.0 - aside**2 - above**2, 0.0))
            if optics is not None and lit > 0 and not reflected:
                lit *= dappled(light, single(located(view.eye, scale(ray, z))), f32(z / focal))
            own, to_sun = shining(light, paint, f32(max(lit, 0.0))), dot(ray, view.sun) * z / distance
            colour = through_water(light, optics, own, f32(distance), f32(climb / distance), f32(to_sun))
            blend(canvas, pixel, colour, cover * opacity)
