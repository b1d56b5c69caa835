"""The look of the gate and of the other tasks' objects, as flat four-sided faces and round pipes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from sim.quantities import Colour
from sim.world import Gate, Kind, World

CLASSES: tuple[str, ...] = ("gate", *get_args(Kind))

# A face's corners run clockwise as seen from outside. A pipe has a radius and runs between its first two corners.
FACE = np.dtype([("corners", float, (4, 3)), ("colour", float, 3), ("radius", float), ("size", float)], align=True)
# An object's run of faces, largest first, and a sphere around them in the object's frame.
MODEL = np.dtype([("first", np.int64), ("end", np.int64), ("centre", float, 3), ("radius", float)], align=True)

X, Y, Z = np.eye(3)
DECAL = 0.002  # m that a marking stands off the face under it
WHITE, BLACK, GREY, DARK = (0.9, 0.9, 0.9), (0.02, 0.02, 0.02), (0.45, 0.45, 0.45), (0.15, 0.15, 0.15)
ORANGE, RED, GREEN = (0.9, 0.35, 0.0), (0.8, 0.0, 0.02), (0.0, 0.5, 0.1)
DARK_RED, OCHRE = (0.4, 0.02, 0.02), (0.7, 0.5, 0.1)


class Face(NamedTuple):
    corners: np.ndarray
    colour: Colour
    radius: float = 0.0


Mesh = Iterable[Face]


class Models(NamedTuple):
    faces: np.ndarray  # (F,) FACE
    models: np.ndarray  # (M,) MODEL, the gate first
    classes: np.ndarray  # (M,) indices into CLASSES, or -1 for a prop


def models_of(world: World, props: Sequence[Mesh] = ()) -> Models:
    kinds = [each.kind for each in world.scene.objects]
    meshes = [_packed(_gate(world.gate)), *map(_built, kinds), *map(_packed, props)]
    models, first = [], 0
    for mesh in meshes:
        points = mesh["corners"].reshape(-1, 3)
        centre = (points.min(0) + points.max(0)) / 2
        radius = np.linalg.norm(points - centre, axis=1).max() + mesh["radius"].max()
        models.append((first, first + len(mesh), centre, radius))
        first += len(mesh)
    classes = np.array([CLASSES.index(kind) for kind in ("gate", *kinds)] + [-1] * len(props))
    return Models(np.concatenate(meshes), np.array(models, MODEL), classes)


@cache
def _built(kind: Kind) -> np.ndarray:
    return _packed(_BUILDERS[kind]())


def _packed(faces: Mesh) -> np.ndarray:
    mesh = np.array([(*face, 0.0) for face in faces], FACE)
    mesh["size"] = np.linalg.norm(np.ptp(mesh["corners"], axis=1), axis=1)
    return mesh[np.argsort(-mesh["size"], kind="stable")]


def pipe(start: ArrayLike, end: ArrayLike, radius: float, colour: Colour) -> Face:
    return Face(np.array([start, end, end, start], float), colour, radius)


def panel(centre: ArrayLike, right: np.ndarray, up: np.ndarray, colour: Colour) -> Face:
    """A rectangle with these half-sides, for a viewer whose right and up they are."""
    return Face(np.add(centre, [-right - up, up - right, right + up, right - up]), colour)


def disc(centre: np.ndarray, right: np.ndarray, up: np.ndarray, colour: Colour) -> Iterator[Face]:
    """An octagon with these radii."""
    rim = np.array([centre + right * np.sin(a) + up * np.cos(a) for a in np.arange(8) * np.pi / 4])
    # Overlapping pieces, because faces that merely abut let the background through their softened edges.
    for k in range(4):
        yield Face(rim[[k, k + 1, k + 4, (k + 5) % 8]], colour)


def _sides(half: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The centre and the two half-sides of each face of a centred box."""
    for right, up in ((X, Y), (-X, Y), (Z, Y), (-Z, Y), (X, Z), (X, -Z)):
        yield np.cross(up, right) * half, right * half, up * half


def box(centre: ArrayLike, size: ArrayLike, colour: Colour) -> Iterator[Face]:
    for offset, right, up in _sides(np.divide(size, 2)):
        yield panel(np.add(centre, offset), right, up, colour)


def _gate(gate: Gate) -> Iterator[Face]:
    for each in gate.pipes:
        yield pipe(each.start, each.end, each.radius, each.colour)
    for plate in gate.plates:
        centre, right, up = (sum(plate.x) / 2, sum(plate.y) / 2, 0), X * np.ptp(plate.x) / 2, Y * np.ptp(plate.y) / 2
        yield panel(centre, right, up, plate.front)
        yield panel(centre, -right, up, plate.back)


def _path() -> Iterator[Face]:
    for along in (-Z, (X + Z) / np.sqrt(2)):
        for side in (1, -1):
            yield panel(along * 0.36, np.cross(Y, along) * 0.075 * side, along * 0.38, ORANGE)


def _dice() -> Iterator[Face]:
    corners = [(-1, -1), (-1, 1), (1, -1), (1, 1)]
    pips = [[(0, 0)], [(-1, -1), (1, 1)], [*corners, (0, 0)], [*corners, (-1, 0), (1, 0)]]
    for (x, z), height, spots in zip(corners, (-0.3, 0.1, 0.3, -0.1), pips, strict=True):
        centre = np.array([0.3 * x, height, 0.3 * z])
        yield from box(centre, (0.23, 0.23, 0.23), WHITE)
        for offset, right, up in _sides(np.full(3, 0.115 + DECAL)):
            for u, v in spots:
                yield from disc(centre + offset + 0.55 * (u * right + v * up), 0.2 * right, 0.2 * up, BLACK)


def _roulette() -> Iterator[Face]:
    rim = np.array([0.495 * (X * np.sin(a) + Z * np.cos(a)) for a in np.arange(13) * np.pi / 6])
    for k, colour in enumerate((RED, BLACK, GREEN) * 2):
        sector = np.array([0 * Y, *rim[2 * k : 2 * k + 3]])
        yield Face(sector + 0.1 * Y, colour)
        yield Face(sector[::-1], GREY)
    for k in range(12):
        band = np.array([rim[k], rim[k + 1], rim[k + 1] + 0.15 * Y, rim[k] + 0.15 * Y])
        yield Face(band, GREY)
        yield Face(band[::-1], GREY)


def _dispenser() -> Iterator[Face]:
    yield from box((0, 0.505, 0), (0.2, 1.01, 0.45), DARK)
    for layer, (radius, colour) in enumerate(((0.09, WHITE), (0.06, BLACK), (0.03, WHITE)), 1):
        for side in (1, -1):
            yield from disc(0.8 * Y - side * Z * (0.225 + layer * DECAL), side * X * radius, Y * radius, colour)


def _slots() -> Iterator[Face]:
    yield from box((0, 0.305, 0), (0.61, 0.61, 0.04), (0.06, 0.05, 0.05))
    for side in (1, -1):
        for x, y, colour in ((-0.19, 0.42, OCHRE), (0, 0.42, DARK_RED), (0.19, 0.42, OCHRE), (0, 0.16, DARK_RED)):
            yield panel((x, y, -side * (0.02 + DECAL)), side * X * 0.075, Y * 0.09, colour)
    yield pipe((0.305, 0.2, 0), (0.42, 0.2, 0), 0.015, OCHRE)
    yield pipe((0.42, 0.2, 0), (0.42, 0.6, 0), 0.015, OCHRE)


_BUILDERS: dict[Kind, Callable[[], Iterator[Face]]] = {
    "path": _path,
    "dice": _dice,
    "roulette": _roulette,
    "dispenser": _dispenser,
    "slots": _slots,
}
