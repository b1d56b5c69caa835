"""A prop's shapes as the three things that can be drawn and struck: flat four-sided faces, pipes and balls."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim.props import Ball, Cuboid, Pipe, Plate, Quad, Shape
from sim.quantities import Colour
from sim.vectors import from_euler

X, Y, Z = np.eye(3)
DECAL = 0.002  # m that a marking stands off the face under it
FLAT, PIPE, BALL = range(3)


class Face(NamedTuple):
    # (4, 3), clockwise as seen from outside. A pipe's first two are its ends, and a ball's are all its centre.
    corners: np.ndarray
    colour: Colour
    radius: float = 0.0
    form: int = FLAT


Mesh = Iterable[Face]


def pipe(start: ArrayLike, end: ArrayLike, radius: float, colour: Colour) -> Face:
    return Face(np.array([start, end, end, start], float), colour, radius, PIPE)


def panel(centre: ArrayLike, right: np.ndarray, up: np.ndarray, colour: Colour) -> Face:
    """A rectangle with these half-sides, for a viewer whose right and up they are."""
    return Face(np.add(centre, [-right - up, up - right, right + up, right - up]), colour)


def disc(centre: np.ndarray, right: np.ndarray, up: np.ndarray, colour: Colour) -> Iterator[Face]:
    """An octagon with these radii."""
    rim = np.array([centre + right * np.sin(a) + up * np.cos(a) for a in np.arange(8) * np.pi / 4])
    # Overlapping pieces, because faces that merely abut let the background through their softened edges.
    for k in range(4):
        yield Face(rim[[k, k + 1, k + 4, (k + 5) % 8]], colour)


def box(centre: ArrayLike, size: ArrayLike, colour: Colour) -> Iterator[Face]:
    for offset, right, up in _sides(np.divide(size, 2)):
        yield panel(np.add(centre, offset), right, up, colour)


def faces_of(shapes: Iterable[Shape], outline: bool = False) -> Iterator[Face]:
    """With `outline`, only what gives the shapes their form: no markings, and no second side of a face."""
    for shape in shapes:
        for copy in range(shape.copies):
            turn = np.array(from_euler(0.0, 360 * copy / shape.copies, 0.0))
            yield from (face._replace(corners=face.corners @ turn) for face in _faces(shape, outline))


def _faces(shape: Shape, outline: bool) -> Iterator[Face]:
    match shape:
        case Pipe():
            yield pipe(shape.start, shape.end, shape.radius, shape.colour)
        case Ball():
            yield Face(np.array([shape.centre] * 4, float), shape.colour, shape.radius, BALL)
        case Quad():
            yield Face(np.array(shape.corners, float), shape.front)
            if shape.back and not outline:
                yield Face(np.array(shape.corners[::-1], float), shape.back)
        case Plate():
            centre, up = np.array([np.mean(shape.x), np.mean(shape.y), shape.z]), Y * np.ptp(shape.y) / 2
            for side, colour in ((1, shape.front), (-1, None if outline else shape.back)):
                if colour:
                    sides = centre, side * X * np.ptp(shape.x) / 2, up, colour
                    yield from disc(*sides) if shape.round else [panel(*sides)]
        case Cuboid():
            yield from box(shape.centre, shape.size, shape.colour)
            if (spots := shape.spots) and not outline:
                for offset, right, up in _sides(np.divide(shape.size, 2) + DECAL):
                    for u, v in spots.at:
                        centre = shape.centre + offset + u * right + v * up
                        yield from disc(centre, spots.radius * right, spots.radius * up, spots.colour)


def _sides(half: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The centre and the two half-sides of each face of a centred box."""
    for right, up in ((X, Y), (-X, Y), (Z, Y), (-Z, Y), (X, Z), (X, -Z)):
        yield np.cross(up, right) * half, right * half, up * half
