"""The twin as a back end: a batch of independent scenes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim import layout
from sim.camera import lens_of, measure
from sim.dynamics import Dynamics
from sim.objects import Mesh, models_of
from sim.render import Renderer
from sim.state import POSE, STATE
from sim.weather import CONDITIONS, OPTICS, draw_optics, seas_of
from sim.world import World


class Boxes(NamedTuple):
    """The M objects of each env, the gate first. An object's index is its identity."""

    # (N, M, 4) centre x, centre y, width, height, as fractions of the image, around the part that is in view; zero if
    # none is. Fog and other objects do not shrink it.
    where: np.ndarray
    clarity: np.ndarray  # (N, M) the share of the object's colour that the water lets through, in its clearest channel
    classes: np.ndarray  # (M,) indices into `sim.objects.CLASSES`, or -1 for a prop

    @property
    def in_view(self) -> np.ndarray:
        return self.where[..., 2] > 0


class Twin:
    """`num_envs` copies of the scene. A `mask` picks envs, and all of them by default.

    With `image_size=None` there are no frames, and boxes are those of a square image. `props` are more objects, which
    come last in `poses` and stay hidden until the caller stands them there.
    """

    def __init__(
        self, world: World, num_envs: int, image_size: tuple[int, int] | None, props: Sequence[Mesh] = ()
    ) -> None:
        self.world, self.num_envs, self.image_size = world, num_envs, image_size
        self._faces, self._models, self._classes = models = models_of(world, props)
        self.state = np.zeros(num_envs, STATE)
        self.conditions = np.zeros(num_envs, CONDITIONS)
        self.optics = np.zeros(num_envs, OPTICS) if world.water.optics else None
        self._seas = seas_of(world.water.optics) if world.water.optics else None
        self.poses = np.zeros((num_envs, len(self._models)), POSE)
        self._everyone = np.ones(num_envs, bool)

        self.dynamics = Dynamics(world, self.state)
        gate_corners = self._faces["corners"][: self._models["end"][0]]
        self._layout, self._placements = layout.layout_of(world, np.ptp(gate_corners, axis=(0, 1)))
        self._lens = lens_of(world, image_size or (1, 1))
        self._renderer = Renderer(world.scene, models, self._lens, image_size) if image_size else None

    def reset(self, mask: np.ndarray | None, seeds: ArrayLike) -> None:
        """Start a new episode in the masked envs. `seeds` has one entry for every env."""
        mask = self._each(self._everyone if mask is None else mask, bool)
        self.state[mask] = 0
        seeds = self._each(seeds, np.uint64)
        layout.begin(self.state, self.conditions, self.poses, mask, seeds, self._layout, self._placements)
        self.dynamics.reset(mask, seeds)
        if self._seas and self.optics is not None:
            draw_optics(self.optics, mask, seeds, *self._seas)

    def stage(self, seeds: ArrayLike, distractors: ArrayLike, gate_shown: ArrayLike) -> None:
        """Pose every env for one frame of a data set: near the gate and roughly facing it."""
        self.reset(None, seeds)
        layout.stage(self.state, self.conditions, self.poses, self._each(distractors, bool), self._layout)
        self.poses["shown"][:, 0] = gate_shown

    def step(self, actions: ArrayLike, mask: np.ndarray | None = None) -> None:
        """Run one decision. `actions` is (N, 4): forward, right, up, yaw right."""
        mask = self._each(self._everyone if mask is None else mask, bool)
        self.dynamics.step(self._each(actions, np.float64, 4), mask)

    def render(self, mask: np.ndarray | None = None) -> np.ndarray:
        """The masked envs' frames, as a new (count, height, width, 3) uint8 array."""
        if self._renderer is None:
            raise ValueError("this twin has no camera: give it an image_size")
        chosen = np.flatnonzero(self._everyone if mask is None else self._each(mask, bool))
        return self._renderer.frames(chosen, self.state, self.poses, self.conditions, self.optics)

    def boxes(self) -> Boxes:
        """Every object's true box."""
        where, distances = self._measure(np.arange(self.num_envs), len(self._models))
        least = self.conditions["fog_density"] * (1 if self.optics is None else self.optics["attenuation"].min(1))
        return Boxes(where, np.exp(-least[:, None] * distances), self._classes)

    def truth(self, mask: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """What the twin knows of the masked envs beyond `state`, for an env's `info`."""
        chosen = np.arange(self.num_envs) if mask is None else self._each(mask, bool).nonzero()[0]
        box, fog = self._measure(chosen, 1)[0][:, 0], self.conditions["fog_density"][chosen]
        return {"gate_box": box, "fog_density": fog, **self.dynamics.truth(chosen)}

    def close(self) -> None:
        """The twin holds nothing that needs releasing."""

    def _measure(self, chosen: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        where, distances = np.zeros((len(chosen), count, 4), np.float32), np.zeros((len(chosen), count))
        measure(chosen, self.state, self.poses, self._lens, self._models, self._faces, where, distances)
        return where, distances

    def _each(self, values: ArrayLike, dtype: type, *shape: int) -> np.ndarray:
        """One value per env, in the layout that the kernels were compiled for; they do not check bounds."""
        array: np.ndarray = np.empty((self.num_envs, *shape), dtype)
        array[...] = values
        return array
