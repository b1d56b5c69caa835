"""The twin as a back end: a batch of independent scenes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim import placement
from sim.physics.dynamics import Dynamics
from sim.render.meshes import models_of
from sim.render.projection import lens_of, measure
from sim.render.renderer import Renderer
from sim.render.water_randomisation import CONDITIONS, OPTICS, draw_optics, optics_ranges_of
from sim.sensors.camera import FAULTLESS
from sim.sensors.camera_faults import FaultyCamera
from sim.shapes import Mesh
from sim.state import PROP, STATE
from sim.world import World

FRONT = "image"


class Boxes(NamedTuple):
    """The M props of each env. A prop's index is its identity."""

    # (N, M, 4) centre x, centre y, width, height, as fractions of the image, around the part that is in view; zero if
    # none is. Fog and other props do not shrink it.
    where: np.ndarray
    clarity: np.ndarray  # (N, M) the share of the prop's colour that the water lets through, in its clearest channel
    classes: np.ndarray  # (M,) indices into `Twin.classes`, or -1 for clutter

    @property
    def in_view(self) -> np.ndarray:
        return self.where[..., 2] > 0


class Twin:
    """`num_envs` copies of the scene. A `mask` picks envs, and all of them by default. A `camera` is a key of
    `World.cameras`.

    With `image_size=None` there are no frames, and boxes are those of the cameras' shape. `clutter` is more things to
    draw, which come last in `poses` and stay hidden until the caller stands them there. Without `camera_faults`, a
    frame always shows `state` as it is now, through the rated lens.
    """

    def __init__(
        self,
        world: World,
        num_envs: int,
        image_size: tuple[int, int] | None,
        clutter: Sequence[Mesh] = (),
        camera_faults: bool = False,
    ) -> None:
        self.world, self.num_envs, self.image_size = world, num_envs, image_size
        placed, surface = world.placed, world.scene.pool.surface
        self.classes = world.labels
        self._classes = np.array([self.classes.index(each.label) for each in placed] + [-1] * len(clutter))
        self._box_keys = [f"{name}_box" for name in world.scene.named]
        self._faces, self._models = models = models_of([each.prop for each in placed], clutter)
        self.state, self.poses = np.zeros(num_envs, STATE), np.zeros((num_envs, len(self._models)), PROP)
        self.conditions = np.zeros(num_envs, CONDITIONS)
        self.optics = np.zeros(num_envs, OPTICS) if world.water.optics else None
        self._optics_ranges = optics_ranges_of(world.water.optics) if world.water.optics else None
        self._everyone, self._seeds = np.ones(num_envs, bool), np.zeros(num_envs, np.uint64)

        self.dynamics = Dynamics(world, self.state, self.poses)
        self._layout, self._placements = placement.layout_of(world)
        self._renderers, self._views, self._faulty = {}, {}, []
        shape, interval = image_size or (1, world.aspect or 1), world.scene.decision_interval
        for number, (key, camera) in enumerate(world.cameras.items()):
            lens, faults = lens_of(camera, surface, shape), camera.faults(world.vehicle.camera_faults)
            self._views[key] = self.state, np.repeat(lens, num_envs)
            if camera_faults and faults != FAULTLESS:
                self._faulty.append(faulty := FaultyCamera(faults, self.state, lens, interval, number))
                self._views[key] = faulty.shots, faulty.lenses
            if image_size:
                self._renderers[key] = Renderer(world.scene, models, lens, image_size)

    def reset(self, mask: np.ndarray | None, seeds: ArrayLike) -> None:
        """Start a new episode in the masked envs. `seeds` has one entry for every env."""
        mask, seeds = self._mask(mask), self._each(seeds, np.uint64)
        self.state[:, None].view(np.uint8)[mask] = 0  # numpy is far slower at zeroing records
        np.copyto(self._seeds, seeds, where=mask)
        placement.begin(
            self.state, self.conditions, self.poses, mask, seeds, self._layout, self._placements, self._models
        )
        self.dynamics.reset(mask, seeds)
        for camera in self._faulty:
            camera.reset(mask, seeds)
        if self._optics_ranges and self.optics is not None:
            draw_optics(self.optics, mask, seeds, *self._optics_ranges)

    def stage(self, seeds: ArrayLike, distractors: ArrayLike, shown: ArrayLike) -> None:
        """Pose every env for one frame of a data set: roughly facing the first prop, which is there where `shown`."""
        self.reset(None, seeds)
        placement.stage(self.state, self.conditions, self.poses, self._each(distractors, bool), self._layout)
        self.poses["shown"][:, 0] = shown

    def step(self, actions: ArrayLike, mask: np.ndarray | None = None) -> None:
        """Run one decision. `actions` is (N, 4): forward, right, up, yaw right."""
        self.dynamics.step(self._each(actions, np.float64, 4), mask := self._mask(mask))
        for camera in self._faulty:
            camera.step(mask)

    def render(self, mask: np.ndarray | None = None, camera: str = FRONT) -> np.ndarray:
        """The masked envs' frames, as a new (count, height, width, 3) uint8 array."""
        if not self._renderers:
            raise ValueError("this twin has no camera: give it an image_size")
        chosen = self._mask(mask).nonzero()[0]
        return self._renderers[camera].frames(chosen, *self._views[camera], self.poses, self.conditions, self.optics)

    def readings(self) -> dict[str, np.ndarray]:
        """What the sensors in the vehicle's list read, by their kind."""
        return {
            each.kind: each.read(self.state, self._seeds, self._layout["pool"]) for each in self.world.vehicle.sensors
        }

    def boxes(self, camera: str = FRONT) -> Boxes:
        """Every prop's true box."""
        where, distances = self._measure(np.arange(self.num_envs), len(self._models), camera)
        least = self.conditions["fog_density"] * (1 if self.optics is None else self.optics["attenuation"].min(1))
        return Boxes(where, np.exp(-least[:, None] * distances), self._classes)

    def named_boxes(self, mask: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """The masked envs' true boxes of the named props, in the front camera, by their keys in an env's `info`."""
        where, _ = self._measure(self._mask(mask).nonzero()[0], len(self._box_keys), FRONT)
        return {key: where[:, index] for index, key in enumerate(self._box_keys)}

    def draws(self, mask: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """What was drawn for the masked envs' episodes, for an env's `info`."""
        chosen = self._mask(mask).nonzero()[0]
        return {"fog_density": self.conditions["fog_density"][chosen], **self.dynamics.draws(chosen)}

    def close(self) -> None:
        """The twin holds nothing that needs releasing."""

    def _measure(self, chosen: np.ndarray, count: int, camera: str) -> tuple[np.ndarray, np.ndarray]:
        where, distances = np.zeros((len(chosen), count, 4), np.float32), np.zeros((len(chosen), count))
        states, lenses = self._views[camera]
        measure(chosen, states, self.poses, lenses, self._models, self._faces, where, distances)
        return where, distances

    def _mask(self, mask: np.ndarray | None) -> np.ndarray:
        if mask is None:
            return self._everyone
        ready = isinstance(mask, np.ndarray) and mask.dtype == bool and mask.shape == self._everyone.shape
        return mask if ready else self._each(mask, bool)

    def _each(self, values: ArrayLike, dtype: type, *shape: int) -> np.ndarray:
        """One value per env, in the layout that the kernels were compiled for; they do not check bounds."""
        array: np.ndarray = np.empty((self.num_envs, *shape), dtype)
        array[...] = values
        return array
