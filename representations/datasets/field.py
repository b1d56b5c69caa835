"""Rendered frames for a detector that is to work in real water.

Some are of the command's own world, from wherever a vehicle may be while it looks for the gate and passes through it.
The rest are of other sites, each with its own basin, water, camera and clutter, and its own design of gate. A scene
whose first prop is not a gate has that prop, as it is, wherever this says gate.
"""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from representations.datasets import designs
from representations.datasets.designs import log_uniform
from representations.datasets.files import resized
from representations.datasets.records import Frame
from representations.datasets.settings import FieldRobosub
from representations.datasets.twin_camera import TwinCamera
from sim.scene import Pool, PropPlacement
from sim.twin import Twin
from sim.world import World

SITE_FRAMES = 40
MARGIN = 0.25  # m that the camera keeps from floor and surface
ASPECTS = (1, 4 / 3, 4 / 3, 16 / 9)  # of footage, which is then stretched to the model's input
CLUTTER = 5  # props at each site
EMPTY_SHARE = 0.2  # of frames, in which the gate is taken away; in others the camera looks past it


class FieldCamera(TwinCamera):
    dataset: FieldRobosub
    usual_stage = "pass"

    def staged(self, random: Generator) -> Iterator[Frame]:
        home, owed = Twin(self.world, SITE_FRAMES, self.dataset.image_size), 0.0
        while True:
            owed += self.dataset.varied_share
            if owed >= 0.5:
                owed -= 1
                yield from self._elsewhere(random)
            else:
                yield from self._at_home(home, random)

    def _at_home(self, twin: Twin, random: Generator) -> list[Frame]:
        twin.reset(None, random.integers(2**63, size=SITE_FRAMES))
        # Most are as far as the starts, and the rest on the way in.
        low, high = np.array([(4, 11.5), (1.5, 4), (0.2, 1.5)])[random.choice(3, SITE_FRAMES, p=(0.6, 0.3, 0.1))].T
        distance = random.uniform(low, high, SITE_FRAMES)
        off_axis = random.uniform(-75, 75, SITE_FRAMES)
        climb = random.uniform(-1, 1, SITE_FRAMES) * np.minimum(0.3 + 0.4 * distance, 2)
        aside = random.uniform(-1, 1, SITE_FRAMES) * _either(random, 0.85, 0.6 * twin.world.camera.field_of_view, 180)
        _stand_camera(twin, distance, off_axis, climb, aside, pitch=random.normal(0, 3, SITE_FRAMES), random=random)
        twin.poses["shown"][:, 0] = random.random(SITE_FRAMES) > EMPTY_SHARE
        return self._frames(twin, twin.render())

    def _elsewhere(self, random: Generator) -> Iterator[Frame]:
        _, label, prop, _ = self.world.placed[0]
        own = prop.model_copy(update={"label": label})
        design = designs.gate_design(random) if label == designs.GATE else designs.Design.of(own)
        world = self._site(design, random)
        height, width = self.dataset.image_size
        size = height, max(round(height * random.choice(ASPECTS)), width)
        clutter = (designs.clutter(random, label) for _ in range(CLUTTER))
        meshes = designs.rigging(random, design), designs.markings(random), *clutter
        twin = Twin(world, SITE_FRAMES, size, meshes)
        twin.reset(None, random.integers(2**63, size=SITE_FRAMES))

        half_width = math.tan(math.radians(world.camera.field_of_view / 2))
        spans = np.exp(random.normal(math.log(0.38), 0.5, SITE_FRAMES)).clip(0.12, 1.6)  # the gate's share of the width
        distance = design.width / (2 * half_width * spans)
        off_axis = random.uniform(-1, 1, SITE_FRAMES) * _either(random, 0.6, 30, 70)
        climb = random.uniform(-0.8, 1.5, SITE_FRAMES)
        aside = random.uniform(-0.45, 0.45, SITE_FRAMES) * world.camera.field_of_view
        tallest = math.degrees(math.atan(half_width * size[0] / size[1]))
        pitch = np.degrees(np.arctan(climb / distance)) * 0.6 + random.uniform(-0.6, 0.6, SITE_FRAMES) * tallest
        _stand_camera(twin, distance, off_axis, climb, aside, pitch, random)
        _furnish(twin, distance, random)
        # The water suits the range, so that near gates too are often faint.
        twin.conditions["fog_density"] = np.minimum(
            random.uniform(*self.dataset.optical_depth, SITE_FRAMES) / distance, world.water.fog_density[1]
        )
        twin.conditions["fog_colour"] *= np.exp(random.uniform(math.log(0.4), math.log(1.3), (SITE_FRAMES, 1)))
        for image, labels in self._frames(twin, twin.render()):
            yield Frame(_graded(resized(image, self.dataset.image_size), random), labels)

    def _site(self, design: designs.Design, random: Generator) -> World:
        scene = self.world.scene
        pool = _basin(scene.pool, design.height + log_uniform(random, 0.4, 14), random)
        from_wall = log_uniform(random, design.width, pool.wall[0][0])
        sunk = min(log_uniform(random, 0.2, 3), pool.surface - pool.shelf - design.height)
        placement = PropPlacement(
            kind="design",
            position=(pool.wall[0][0] - from_wall, pool.surface - design.top, 0),
            yaw=0,
            flip=0,
            shift=((0, 0), (-sunk, 0), (0, 0)),
            tilt=(4, 180, 3),
        )
        return self.world.model_copy(
            update={
                "scene": scene.model_copy(update={"pool": pool, next(iter(scene.named)): placement, "approach": None}),
                "props": {**self.world.props, "design": design.prop},
                "camera": self.world.camera.model_copy(update={"field_of_view": random.uniform(45, 100)}),
                "water": self.dataset.water,
            }
        )


def _either(random: Generator, share: float, usual: float, otherwise: float) -> np.ndarray:
    return np.where(random.random(SITE_FRAMES) < share, usual, otherwise)


def _basin(like: Pool, depth: float, random: Generator) -> Pool:
    """Round and flat, with a wall that leans outwards."""
    radius, lean, shelf = log_uniform(random, 15, 150), random.uniform(0, 0.8) * depth, like.surface - depth
    profile = ((0, 0), (0, 0.05), (0.5, 0.35), (0.85, 0.7), (1, 1.05))
    floors = ((0.56, 0.45, 0.32), (0.45, 0.55, 0.2), (0.15, 0.2, 0.12), (0.3, 0.3, 0.25), (0.7, 0.8, 0.85))
    return Pool(
        surface=like.surface,
        shelf=shelf,
        arc_offset=0,
        wall=tuple((radius + lean * out, shelf + depth * up) for out, up in profile),
        bowl_radius=0,
        bowl_curvature=like.bowl_curvature,
        bridge_half_width=0,
        colour=designs.colour(random, floors),
    )


def _axes(pitch: np.ndarray, yaw: np.ndarray, roll: np.ndarray) -> np.ndarray:
    """(N, 3, 3) rows of right, up and forward, from degrees."""
    return Rotation.from_euler("YXZ", np.stack([yaw, pitch, roll], 1), degrees=True).as_matrix().transpose(0, 2, 1)


def _target(twin: Twin) -> np.ndarray:
    return twin.poses["origin"][:, 0] + twin.world.placed[0].prop.target @ twin.poses["axes"][:, 0]


def _stand_camera(
    twin: Twin,
    distance: np.ndarray,
    off_axis: np.ndarray,
    climb: np.ndarray,
    aside: np.ndarray,
    pitch: np.ndarray,
    random: Generator,
) -> None:
    """On either side of the gate, `climb` metres above its middle, and turned `aside` degrees from it."""
    pool, centre, normal = twin.world.scene.pool, _target(twin), twin.poses["axes"][:, 0, 2]
    # Horizontal vectors are complex numbers z + ix, whose angle is a yaw.
    gate, away = centre[:, 2] + 1j * centre[:, 0], np.exp(1j * np.arctan2(normal[:, 0], normal[:, 2]))
    away *= distance * np.exp(1j * np.radians(off_axis)) * random.choice((1, -1), len(gate))
    inside = pool.wall[0][0] - pool.arc_offset - 1
    place = np.where(np.abs(gate + away) <= np.maximum(np.abs(gate - away), inside), gate + away, gate - away)
    place *= np.minimum(np.maximum(inside, np.abs(gate)) / np.abs(place), 1)
    height = (centre[:, 1] + climb).clip(pool.shelf + MARGIN, pool.surface - MARGIN)
    twin.state["position"] = np.stack([place.imag, height, place.real], 1)
    twin.state["axes"] = _axes(pitch, np.angle(gate - place, deg=True) + aside, random.normal(0, 3, len(gate)))


def _furnish(twin: Twin, distance: np.ndarray, random: Generator) -> None:
    """Rig the gate, mark the floor, and strew the other objects about the line of sight."""
    pool, poses, first_clutter = twin.world.scene.pool, twin.poses, len(twin.world.placed)
    shape = poses[:, 1:].shape
    reach = distance[:, None, None] * random.uniform(0.35, 1.6, (*shape, 1))
    bearing = random.uniform((-0.9, -0.5, 1), (0.9, 0.3, 1), (*shape, 3))
    origins = twin.state["position"][:, None] + reach * bearing @ twin.state["axes"]
    origins[..., 1] = origins[..., 1].clip(pool.shelf + 0.1, pool.surface - 0.1)
    pitch, roll = random.normal(0, 5, (2, math.prod(shape)))
    poses["origin"][:, 1:] = origins
    poses["axes"][:, 1:] = _axes(pitch, random.uniform(0, 360, len(pitch)), roll).reshape(*shape, 3, 3)
    busy = random.uniform(-0.1, 0.45, (SITE_FRAMES, 1))
    poses["shown"][:, 1:] = random.random(shape) < busy * np.where(np.arange(1, shape[1] + 1) < first_clutter, 0.3, 1)
    poses["shown"][:, 0] = random.random(SITE_FRAMES) > EMPTY_SHARE

    rigging, markings = poses[:, first_clutter], poses[:, first_clutter + 1]
    rigging[:] = poses[:, 0]
    rigging["shown"] &= random.random(SITE_FRAMES) < 0.4 * (twin.classes[0] == designs.GATE)
    markings["origin"], markings["shown"] = _target(twin), random.random(SITE_FRAMES) < 0.3
    markings["origin"][:, 1], level = pool.shelf + 0.01, np.zeros(SITE_FRAMES)
    markings["axes"] = _axes(level, random.uniform(0, 360, SITE_FRAMES), level)


def _graded(image: np.ndarray, random: Generator) -> np.ndarray:
    """With what the shader lacks: a camera's own contrast and black level, and colour that drifts across the frame."""
    height, width, _ = image.shape
    mean = image[::8, ::8].mean((0, 1))
    contrast = log_uniform(random, 0.6, 1.4)
    grey = random.normal(0, 1, (4, 4, 1)) * random.uniform(0, 8)
    drift = grey + random.normal(0, 1, (4, 4, 3)) * random.uniform(0, 6)
    drift = drift + mean * (1 - contrast) + random.normal(0, 12, 3) + 0.5
    rows = np.einsum("wk,jkc->jwc", _spline(width), drift.astype(np.float32)).reshape(4, -1)
    graded = (_spline(height) @ rows).reshape(image.shape) + image * np.float32(contrast)
    return graded.clip(0, 255).astype(np.uint8)


@cache
def _spline(length: int) -> np.ndarray:
    """(length, 4) weights that run smoothly through four values, and sum to 1."""
    weights = np.exp(-np.square(np.linspace(0, 3, length)[:, None] - np.arange(4)) / 0.6)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)
