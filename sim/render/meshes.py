"""Every prop's faces, packed for the kernels."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sim.props import Prop, Shape
from sim.shapes import BALL, Mesh, faces_of

# `sim.shapes.Face`, and its greatest width.
FACE = np.dtype(
    [("corners", float, (4, 3)), ("colour", float, 3), ("radius", float), ("form", np.int64), ("size", float)],
    align=True,
)
# A prop's run of faces, largest first, and a sphere and a box around them, in the prop's frame.
MODEL = np.dtype(
    [("first", np.int64), ("end", np.int64), ("centre", float, 3), ("radius", float), ("size", float, 3)], align=True
)


class Models(NamedTuple):
    faces: np.ndarray  # (F,) FACE
    models: np.ndarray  # (M,) MODEL


def models_of(props: Sequence[Prop], clutter: Sequence[Mesh] = ()) -> Models:
    meshes = [*(_built(prop.shapes) for prop in props), *map(_packed, clutter)]
    models, first = [], 0
    for mesh in meshes:
        swell = (mesh["radius"] * (mesh["form"] == BALL))[:, None, None]
        low, high = (mesh["corners"] - swell).min((0, 1)), (mesh["corners"] + swell).max((0, 1))
        centre = (low + high) / 2
        radius = np.linalg.norm(mesh["corners"] - centre, axis=2).max() + mesh["radius"].max()
        models.append((first, first + len(mesh), centre, radius, high - low))
        first += len(mesh)
    return Models(np.concatenate(meshes), np.array(models, MODEL))


@lru_cache(64)
def _built(shapes: tuple[Shape, ...]) -> np.ndarray:
    return _packed(faces_of(shapes))


def _packed(faces: Mesh) -> np.ndarray:
    mesh = np.array([(*face, 0.0) for face in faces], FACE)
    mesh["size"] = np.where(
        mesh["form"] == BALL, 2 * mesh["radius"], np.linalg.norm(np.ptp(mesh["corners"], 1), axis=1)
    )
    return mesh[np.argsort(-mesh["size"], kind="stable")]
