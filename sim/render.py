"""The front camera's frames: the background, then each object's faces over it.

A post is narrower than a pixel at most starts, so a face is blended by the share of each pixel that it covers.
"""

import math

import numpy as np

from sim.background import FADED, TILE, cast, f32, transmittance
from sim.camera import Frame, Quad, bounds_of, eye_of, located, may_be_in_view, normal_of, quad_of, seen_from
from sim.kernel import Record, kernel, part
from sim.vectors import Vec, clamp, cross, dot, norm, sub, to_body, unit, vec

SMALLEST = 0.4  # pixels across which a face is not drawn
DEPTH_SLACK = 0.01  # m by which a face may lie behind another and still be painted over it


@kernel
def draw(
    frames: np.ndarray,
    chosen: np.ndarray,
    states: np.ndarray,
    conditions: np.ndarray,
    poses: np.ndarray,
    lens: Record,
    rays: np.ndarray,
    basin: Record,
    models: np.ndarray,
    faces: np.ndarray,
    tile: Record,
    distances: np.ndarray,
    ranges: np.ndarray,
) -> None:
    """Draw env `chosen[n]` into `frames[n]`, which is (height, width × 3). The last three arguments are scratch."""
    for n in range(len(chosen)):
        i, frame = chosen[n], frames[n]
        eye, water = eye_of(states[i], lens), conditions[i]
        flat = frame.reshape(-1)
        for t in range(len(rays)):
            cast(tile, rays[t], eye, basin, water, lens.focal)
            _store(tile, flat[3 * TILE * t :], distances[TILE * t :])

        for m in range(len(models)):
            centre = located(seen_from(eye, poses[i, m]), vec(models[m].centre))
            in_sight = water.fog_density * (norm(centre) - models[m].radius) < FADED
            wanted = poses[i, m].shown and in_sight and may_be_in_view(centre, models[m].radius, lens)
            ranges[m] = norm(centre) if wanted else -1.0
        for _ in range(len(models)):  # farthest first, so that soft edges blend with what lies behind
            m = _farthest(ranges)
            if ranges[m] < 0:
                break
            least = SMALLEST * (ranges[m] - models[m].radius) / lens.focal
            ranges[m] = -1.0
            own = faces[models[m].first : models[m].end]
            _draw_object(frame, distances, own, least, seen_from(eye, poses[i, m]), eye, lens, water)


@part
def _store(tile: Record, levels: np.ndarray, distances: np.ndarray) -> None:
    for k in range(min(TILE, len(levels) // 3)):
        levels[3 * k] = np.int32(tile.red[k])
        levels[3 * k + 1] = np.int32(tile.green[k])
        levels[3 * k + 2] = np.int32(tile.blue[k])
    for k in range(TILE):
        distances[k] = tile.distance[k]


@part
def _farthest(ranges: np.ndarray) -> int:
    best = 0
    for m in range(len(ranges)):
        if ranges[m] > ranges[best]:
            best = m
    return best


@part
def _draw_object(
    frame: np.ndarray,
    distances: np.ndarray,
    faces: np.ndarray,
    least_size: float,
    placed: Frame,
    eye: Frame,
    lens: Record,
    water: Record,
) -> None:
    sun = to_body(eye.axes, vec(water.sun))
    for face in faces:
        if face.size < least_size:
            break
        _draw_face(frame, distances, face, quad_of(face, placed), sun, lens, water)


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
def _draw_face(
    frame: np.ndarray, distances: np.ndarray, face: Record, quad: Quad, sun: Vec, lens: Record, water: Record
) -> None:
    left, bottom, right, top = bounds_of(quad, lens)
    if left > right:
        return
    height, width, focal = frame.shape[0], frame.shape[1] // 3, lens.focal
    a, b, c, d = quad
    edges = _edge(a, b, focal), _edge(b, c, focal), _edge(c, d, focal), _edge(d, a, focal)
    normal = unit(normal_of(quad))
    plane = dot(normal, a)
    nearest, farthest = min(a[2], b[2], c[2], d[2]), max(a[2], b[2], c[2], d[2])
    lit_ahead, lit_aside = dot(normal, sun), dot(unit(sub(d, a)), sun)

    for row in range(max(int(height / 2 - top * focal), 0), min(int(height / 2 - bottom * focal) + 1, height)):
        y = (height / 2 - row - 0.5) / focal
        start, stop = left - 0.5 / focal, right + 0.5 / focal
        for edge in edges:  # narrow the row to where no edge is more than half a pixel away
            if abs(edge[0]) > 1e-9:
                crossing = -(edge[1] * y + edge[2] + 0.5) / edge[0]
                start, stop = (max(start, crossing), stop) if edge[0] > 0 else (start, min(stop, crossing))
        if start > stop:
            continue
        for column in range(max(round(width / 2 + start * focal), 0), min(round(width / 2 + stop * focal), width)):
            ray = (column + 0.5 - width / 2) / focal, y, 1.0
            first, second = dot(edges[0], ray), dot(edges[2], ray)
            cover = _between(first, second) * _between(dot(edges[1], ray), dot(edges[3], ray))
            if cover <= 0:
                continue
            z = clamp(plane / min(dot(normal, ray), -1e-9), nearest, farthest)
            distance, pixel = z * norm(ray), row * width + column
            if z < lens.near or distance > distances[pixel] + DEPTH_SLACK:
                continue
            if cover > 0.5:
                distances[pixel] = distance
            lit = lit_ahead
            if face.radius > 0:  # a pipe's normal swings from side to side across it
                aside = clamp((first - second) / (first + second + 1.0), -1.0, 1.0)
                lit = lit_aside * aside + lit_ahead * math.sqrt(1.0 - aside * aside)
            kept = transmittance(f32(water.fog_density * distance))
            for channel in range(3):
                colour = face.colour[channel] * (water.ambient + water.sunlight[channel] * max(lit, 0.0))
                colour = min(colour * kept + water.fog_colour[channel] * (1.0 - kept), 1.0) * 255
                behind = frame[row, 3 * column + channel]
                frame[row, 3 * column + channel] = int(behind + (colour - behind) * cover + 0.5)
