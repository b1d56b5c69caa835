"""One camera's frames: the scenery, the props over it, and then what the camera makes of that light."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from sim.kernel import Record, kernel, part
from sim.render.background import HITS, RAYS, basin_of, cast, rays_of, widened
from sim.render.exposure import expose, grain, store
from sim.render.faces import View, draw_faces, mirrored, view_of
from sim.render.light import light_of
from sim.render.meshes import Models
from sim.render.particles import draw_particles
from sim.render.projection import Transform, eye_of, located, may_be_in_view, seen_from
from sim.render.scenery import LOOKS, shade
from sim.scene import Scene
from sim.simd import TILE, aligned
from sim.vectors import norm, vec

SMALLEST = 0.4  # pixels across which a face is not drawn
SMALLEST_REFLECTED = 2.0  # ripples wipe out finer detail


class Renderer:
    """A scene's constants for one size of frame, and the memory in which frames are drawn."""

    def __init__(self, scene: Scene, models: Models, lens: Record, image_size: tuple[int, int]) -> None:
        self._size, rays = image_size, rays_of(lens, image_size)
        self._constants = rays, basin_of(scene.pool), models.models, models.faces, scene.physics_step, grain()
        canvas = aligned(4 * len(rays) * TILE, np.float32).reshape(4, -1)  # red, green, blue and distance
        self._scratch = canvas, aligned(1, RAYS), aligned(1, HITS), aligned(1, LOOKS), np.empty(len(models.models))

    def frames(
        self,
        chosen: np.ndarray,
        states: np.ndarray,
        lenses: np.ndarray,
        poses: np.ndarray,
        water: np.ndarray,
        optics: np.ndarray | None,
    ) -> np.ndarray:
        """The frames of the envs whose indices are `chosen`, as a new (count, height, width, 3) uint8 array."""
        frames = np.empty((len(chosen), *self._size, 3), np.uint8)
        _draw(frames, chosen, states, lenses, poses, water, optics, *self._constants, *self._scratch)
        return frames


def _row(rows: np.ndarray | None, index: int) -> Record | None:
    """`rows[index]`, or None if there are none. An `if` would make the result optional, which numba cannot prune."""


@numba.extending.overload(_row)
def _typed_row(rows: Any, index: Any) -> Callable[..., Any]:
    absent = isinstance(rows, numba.types.NoneType)

    def row(rows: Any, index: Any) -> Any:
        return None if absent else rows[index]

    return row


@kernel
def _draw(
    frames: np.ndarray,
    chosen: np.ndarray,
    states: np.ndarray,
    lenses: np.ndarray,
    poses: np.ndarray,
    conditions: np.ndarray,
    all_optics: np.ndarray | None,
    rays: np.ndarray,
    basin: Record,
    models: np.ndarray,
    faces: np.ndarray,
    physics_step: float,
    grains: np.ndarray,
    canvas: np.ndarray,
    spare_rays: np.ndarray,
    hits: np.ndarray,
    looks: np.ndarray,
    ranges: np.ndarray,
) -> None:
    _, height, width, _ = frames.shape
    for n in range(len(chosen)):
        i, lens = chosen[n], lenses[chosen[n]]
        eye, optics, steps = eye_of(states[i], lens), _row(all_optics, i), states[i].steps
        light = light_of(conditions[i], optics, basin.surface - eye.origin[1], steps * physics_step)
        for t in range(len(rays)):
            cast(hits[0], widened(spare_rays[0], rays[t], lens.widening), eye, basin, light.sun, light.sight)
            shade(canvas, TILE * t, looks[0], hits[0], eye.origin, lens.focal, basin, light, optics)
        view = view_of(eye, light, height, width)
        for layer in range(1 if all_optics is None else 0, 2):  # reflections lie behind everything
            _draw_props(canvas, poses[i], models, faces, ranges, layer == 0, view, lens, optics)
        if all_optics is not None:
            draw_particles(canvas, view, lens.focal, optics)
            expose(canvas, height, width, steps, optics, grains)
        store(canvas, frames[n].reshape(-1))


@part
def _draw_props(
    canvas: np.ndarray,
    poses: np.ndarray,
    models: np.ndarray,
    faces: np.ndarray,
    ranges: np.ndarray,
    reflected: bool,
    view: View,
    lens: Record,
    optics: Record | None,
) -> None:
    for m in range(len(models)):
        centre = located(_placed(poses[m], reflected, view, optics), vec(models[m].centre))
        in_sight = norm(centre) - models[m].radius < view.light.sight
        wanted = poses[m].shown and in_sight and may_be_in_view(centre, models[m].radius, lens)
        ranges[m] = norm(centre) if wanted else -1.0
    for _ in range(len(models)):  # farthest first, so that soft edges blend with what lies behind
        m = int(ranges.argmax())
        if ranges[m] < 0:
            break
        least = (SMALLEST_REFLECTED if reflected else SMALLEST) * (ranges[m] - models[m].radius) / lens.focal
        ranges[m] = -1.0
        own = faces[models[m].first : models[m].end]
        draw_faces(canvas, own, least, _placed(poses[m], reflected, view, optics), reflected, view, lens, optics)


@part
def _placed(pose: Record, reflected: bool, view: View, optics: Record | None) -> Transform:
    placed = seen_from(view.eye, pose)
    if optics is not None and reflected:
        return mirrored(placed, view)
    return placed
