"""A camera's geometry: where a face falls in the image, and so every prop's true box.

The camera frame is the hull's (right, up, forward), moved to the lens and turned as it is mounted.
Image-plane coordinates are x / z and y / z.
"""

import math
from typing import NamedTuple

import numpy as np

from sim.kernel import Record, kernel, part, record
from sim.sensors.camera import Camera
from sim.shapes import BALL, PIPE
from sim.vectors import (
    Axes,
    Vec,
    add,
    axes_of,
    cross,
    dot,
    from_euler,
    norm,
    scale,
    sub,
    to_body,
    to_world,
    turned_with,
    unit,
    vec,
)

Quad = tuple[Vec, Vec, Vec, Vec]
Bounds = tuple[float, float, float, float]  # least x, least y, greatest x, greatest y on the image plane
NOWHERE: Bounds = (math.inf, math.inf, -math.inf, -math.inf)


class Transform(NamedTuple):
    """One frame of reference as seen from another."""

    origin: Vec
    axes: Axes


def lens_of(camera: Camera, surface: float, image_size: tuple[float, float]) -> Record:
    height, width = image_size
    half_width = math.tan(math.radians(camera.field_of_view) / 2)
    return record(
        {
            "position": camera.position,
            "axes": from_euler(*camera.rotation),
            "near": camera.near,
            "half_width": half_width,
            "half_height": half_width * height / width,
            "widening": 1,  # of these against the rated lens, whose rays are worked out once
            "focal": width / 2 / half_width,  # pixels
            # The last frame of an emergence is taken from just under the surface.
            "ceiling": surface - 0.01,
        }
    )


@part
def eye_of(state: Record, lens: Record) -> Transform:
    """The camera in the world."""
    axes = axes_of(state.axes)
    x, y, z = add(vec(state.position), to_world(axes, vec(lens.position)))
    return Transform((x, min(y, lens.ceiling), z), turned_with(axes, axes_of(lens.axes)))


@part
def seen_from(eye: Transform, pose: Record) -> Transform:
    """A prop in the camera frame."""
    right, up, forward = axes_of(pose.axes)
    axes = to_body(eye.axes, right), to_body(eye.axes, up), to_body(eye.axes, forward)
    return Transform(to_body(eye.axes, sub(vec(pose.origin), eye.origin)), axes)


@part
def located(placed: Transform, point: Vec) -> Vec:
    return add(placed.origin, to_world(placed.axes, point))


@part
def may_be_in_view(centre: Vec, radius: float, lens: Record) -> bool:
    x, y, z = centre
    within_sides = abs(x) - z * lens.half_width < radius * math.sqrt(1 + lens.half_width**2)
    within_top = abs(y) - z * lens.half_height < radius * math.sqrt(1 + lens.half_height**2)
    return z + radius > lens.near and within_sides and within_top


@part
def quad_of(face: Record, placed: Transform) -> Quad:
    """A face in the camera frame. A pipe becomes the strip that it covers, and a ball the square around it."""
    a, b = located(placed, vec(face.corners[0])), located(placed, vec(face.corners[1]))
    if face.form == BALL:
        right = scale(unit(cross((1e-9, 1.0, 0.0), a)), face.radius)
        up = cross(unit(a), right)
        return sub(sub(a, right), up), add(sub(a, right), up), add(add(a, right), up), sub(add(a, right), up)
    if face.form == PIPE:
        side = scale(unit(cross(sub(b, a), a)), face.radius)
        return sub(a, side), sub(b, side), add(b, side), add(a, side)
    return a, b, located(placed, vec(face.corners[2])), located(placed, vec(face.corners[3]))


@part
def normal_of(quad: Quad) -> Vec:
    """Outwards, and not of unit length."""
    return cross(sub(quad[2], quad[0]), sub(quad[3], quad[1]))


@part
def bounds_of(quad: Quad, lens: Record) -> Bounds:
    """The part of the image plane that the quad covers; NOWHERE if it is out of view or faces away."""
    normal = normal_of(quad)
    bounds = NOWHERE
    if dot(normal, quad[0]) >= 0:
        return bounds
    a, b, c, d = _margins(quad[0], lens), _margins(quad[1], lens), _margins(quad[2], lens), _margins(quad[3], lens)
    whole = True
    for k in range(5):
        if max(a[k], b[k], c[k], d[k]) < 0:
            return bounds
        whole &= min(a[k], b[k], c[k], d[k]) >= 0
    if whole:
        return _including(_including(_including(_including(bounds, quad[0]), quad[1]), quad[2]), quad[3])
    for k in range(4):
        start, end = quad[k], quad[(k + 1) % 4]
        enter, leave = _in_view(start, end, lens)
        if enter <= leave:
            bounds = _including(bounds, add(start, scale(sub(end, start), enter)))
            bounds = _including(bounds, add(start, scale(sub(end, start), leave)))
    for k in range(4):  # it may also cover corners of the image
        ray = ((k & 1) * 2.0 - 1.0) * lens.half_width, ((k & 2) - 1.0) * lens.half_height, 1.0
        covered = True
        for edge in range(4):
            covered &= dot(cross(quad[(edge + 1) % 4], quad[edge]), ray) >= 0
        if covered:
            bounds = _including(bounds, ray)
    return bounds


@part
def _in_view(a: Vec, b: Vec, lens: Record) -> tuple[float, float]:
    """The stretch of the segment from `a` to `b` that the camera sees, as shares of its length."""
    enter, leave = 0.0, 1.0
    starts, ends = _margins(a, lens), _margins(b, lens)
    for k in range(5):
        start, end = starts[k], ends[k]
        if start < 0 and end < 0:
            return 1.0, 0.0
        if start < 0:
            enter = max(enter, start / (start - end))
        elif end < 0:
            leave = min(leave, start / (start - end))
    return enter, leave


@part
def _margins(point: Vec, lens: Record) -> tuple[float, float, float, float, float]:
    x, y, z = point
    return (
        z - lens.near,
        z * lens.half_width - x,
        z * lens.half_width + x,
        z * lens.half_height - y,
        z * lens.half_height + y,
    )


@part
def _including(bounds: Bounds, point: Vec) -> Bounds:
    x, y = point[0] / point[2], point[1] / point[2]
    return _merged(bounds, (x, y, x, y))


@part
def _merged(a: Bounds, b: Bounds) -> Bounds:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


@kernel
def measure(
    chosen: np.ndarray,
    states: np.ndarray,
    poses: np.ndarray,
    lenses: np.ndarray,
    models: np.ndarray,
    faces: np.ndarray,
    boxes: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Fill zeroed (N, M, 4) `boxes` and (N, M) `distances` for the first M props of the N `chosen` envs."""
    for n, i in enumerate(chosen):
        lens = lenses[i]
        eye = eye_of(states[i], lens)
        for m in range(boxes.shape[1]):
            model, placed = models[m], seen_from(eye, poses[i, m])
            centre = located(placed, vec(model.centre))
            distances[n, m] = norm(centre)
            if not (poses[i, m].shown and may_be_in_view(centre, model.radius, lens)):
                continue
            bounds = NOWHERE
            for k in range(model.first, model.end):
                bounds = _merged(bounds, bounds_of(quad_of(faces[k], placed), lens))
            left, bottom, right, top = bounds
            if left < right and bottom < top:
                boxes[n, m, 0] = 0.5 + (left + right) / (4 * lens.half_width)
                boxes[n, m, 1] = 0.5 - (bottom + top) / (4 * lens.half_height)
                boxes[n, m, 2] = (right - left) / (2 * lens.half_width)
                boxes[n, m, 3] = (top - bottom) / (2 * lens.half_height)
