"""Labelled frames from the twin: the thesis's staged poses, and flights of an unsteady pilot."""

import math
from collections.abc import Iterator

import numpy as np

from envs.make import env_settings
from envs.pilot import pilot
from envs.settings import EnvSettings
from envs.task_env import TaskEnv
from envs.world import WorldSettings
from representations.datasets.records import Frame, Labels
from representations.datasets.settings import DataSettings, Rendered
from sim.sensors.inertial import INERTIAL
from sim.twin import Twin

BATCH_PIXELS = 32 * 96 * 96  # a batch of whole flights is held in memory
STEADINESS = 0.9  # correlation of the pilot's error from one decision to the next
ERROR_SCALE = (1.0, 1.0, 0.5, 1.0)  # forward, right, up, yaw
# A flight's share of the pilot's horizontal thrust. Those that back away see the gate from afar.
EAGERNESS = (-0.5, 1.0)
SHALLOW = 0.3  # m of depth within which the vehicle does not climb, so that few flights end at once
STANDOFF = 1.5  # m
EMPTY_EVERY = 3  # every third flight has no gate


class TwinCamera:
    usual_stage = "reach"

    def __init__(self, dataset: Rendered, world: DataSettings) -> None:
        self.dataset, self.world, self.classes = dataset, world, world.labels
        self.count = 4 * math.ceil(BATCH_PIXELS / math.prod(dataset.image_size) / 4)

    def _frames(self, twin: Twin, images: np.ndarray) -> list[Frame]:
        """An object is labelled if enough of it is in the image and enough of its colour gets through the fog."""
        where, clarity, classes = twin.boxes()
        visible = (where[..., 2:] > self.dataset.min_side).all(-1) & (clarity >= self.dataset.min_clarity)
        visible &= classes >= 0
        return [
            Frame(image, Labels(boxes[seen], classes[seen], np.flatnonzero(seen)))
            for image, boxes, seen in zip(images, where, visible, strict=True)
        ]

    def staged(self, random: np.random.Generator) -> Iterator[Frame]:
        """Frames facing the gate. It is hidden in every second one, and every second pair has distractors."""
        twin, index = Twin(self.world, self.count, self.dataset.image_size), np.arange(self.count)
        while True:
            twin.stage(random.integers(2**63, size=self.count), index // 2 % 2 == 1, index % 2 == 0)
            yield from self._frames(twin, twin.render())

    def flights(self, random: np.random.Generator) -> Iterator[list[Frame]]:
        twin = Twin(self.world, self.count, self.dataset.image_size)
        env = TaskEnv(twin, self._flown())
        while True:
            yield from self._fly(env, twin, random)

    def _flown(self) -> EnvSettings:
        """With no task chosen, the pilot goes for the scene's first prop, as far as that has a zone or an opening."""
        name, _, prop, _ = self.world.placed[0]
        usual = prop.target_zone if self.usual_stage == "reach" else prop.apertures
        stage = {"kind": self.usual_stage} if usual else {"kind": "hold", "distance": STANDOFF, "seconds": 1}
        task = self.world.flown or {"name": "flight", "max_steps": 10**6, "stages": [{**stage, "prop": name}]}
        world = {key: getattr(self.world, key) for key in WorldSettings.model_fields}
        return EnvSettings.checked({**dict(env_settings(task="pass")), **world, "task": task})

    def _fly(self, env: TaskEnv, twin: Twin, random: np.random.Generator) -> list[list[Frame]]:
        observation, info = env.reset(seed=random.integers(2**63, size=self.count).tolist())
        twin.poses["shown"][::EMPTY_EVERY, 0] = False
        flights = [[frame] for frame in self._frames(twin, twin.render())]
        eagerness = np.ones((self.count, 4))
        eagerness[:, :2] = random.uniform(*EAGERNESS, (self.count, 1))
        strength = random.uniform(0, self.dataset.pilot_noise, (self.count, 1)) * ERROR_SCALE
        error, flying = random.normal(size=(self.count, 4)), np.ones(self.count, bool)
        for _ in range(max(self.dataset.flight_length, self.dataset.clip_length) - 1):
            error = STEADINESS * error + math.sqrt(1 - STEADINESS**2) * random.normal(size=error.shape)
            actions = pilot(observation, info) * eagerness + strength * error
            actions[(INERTIAL.read(observation["sensors"], "depth") < SHALLOW) & (actions[:, 2] > 0), 2] = 0
            observation, _, ended, timed_out, info = env.step(actions)
            for flight, frame, alive in zip(flights, self._frames(twin, observation["image"]), flying, strict=True):
                if alive:
                    flight.append(frame)
            flying &= ~(ended | timed_out)
        return flights
