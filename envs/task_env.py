"""A task over any back end that knows the true state."""

from typing import Any, Protocol

import numpy as np

from envs.batch import Arrays, BatchEnv, Step, with_rows
from envs.settings import EnvSettings
from envs.tasks.outcomes import NAMES, SUCCESS, TIMEOUT
from envs.tasks.progress_reward import ProgressReward
from envs.tasks.referee import Referee
from envs.tasks.thesis_rewards import ThesisReward
from envs.tasks.truth import motion_of, places_of


class Backend(Protocol):
    """A batch of scenes. Every `mask` picks the envs to act on, or to answer for, and the others stay as they are."""

    num_envs: int
    image_size: tuple[int, int] | None
    state: np.ndarray  # (num_envs,) sim.state.STATE
    poses: np.ndarray  # (num_envs, props) sim.state.PROP

    def reset(self, mask: np.ndarray, seeds: np.ndarray) -> None: ...

    def step(self, actions: np.ndarray, mask: np.ndarray) -> None: ...

    def render(self, mask: np.ndarray, camera: str) -> np.ndarray: ...

    def readings(self) -> Arrays:
        """Of the sensors in the vehicle's list, for every env."""

    def named_boxes(self, mask: np.ndarray) -> Arrays:
        """The true boxes of the named props, for `info`."""

    def draws(self, mask: np.ndarray) -> Arrays:
        """What else belongs in `info`, and stays the same through an episode."""

    def close(self) -> None: ...


class TaskEnv(BatchEnv):
    def __init__(self, backend: Backend, settings: EnvSettings) -> None:
        super().__init__(backend.num_envs, backend.image_size, settings)
        self.backend, self._referee = backend, Referee(settings, backend.state, backend.poses)
        self._reward = (ProgressReward if settings.reward.passage else ThesisReward)(settings)
        self.metadata["reward_terms"], self.metadata["stages"] = self._reward.terms, len(settings.task.stages)
        self._names, self._coasts = list(settings.scene.named), settings.task.coast > 0
        self._box_keys = [f"{stage.prop}_box" for stage in settings.task.stages]
        self._targets = np.array([each.prop.target for each in settings.placed if each.name], float)
        self._scores = np.cumsum([0, *(stage.points for stage in settings.task.stages)], dtype=float)
        self._frames: Arrays = dict.fromkeys(self.layout.cameras if self.image_size else ())
        self._truth: Arrays = {}

    def close_extras(self, **kwargs: Any) -> None:
        self.backend.close()

    def _restart(self, mask: np.ndarray, seeds: np.ndarray) -> tuple[Arrays, Arrays]:
        self.backend.reset(mask, seeds)
        positions, rotations = places_of(self.backend.poses, mask.nonzero()[0], self._targets)
        fixed = self.backend.draws(mask)
        for index, name in enumerate(self._names):
            fixed[f"{name}_position"], fixed[f"{name}_rotation"] = positions[index], rotations[index]
        self._remember(fixed, mask)
        goals, terms = self._referee.restart(mask), np.zeros((self.num_envs, len(self._reward.terms)))
        return self._observe(mask), self._info(mask, goals, terms)

    def _advance(self, actions: np.ndarray, running: np.ndarray) -> Step:
        self.backend.step(actions, running)
        goals, progress = self._referee.judge(running), self._referee.progress
        progress["action"] = actions
        rewards, terms = self._reward(self.backend.state, self.backend.poses, progress, running)
        codes = progress["outcome"] * running
        return self._observe(running), rewards, codes >= SUCCESS, codes == TIMEOUT, self._info(running, goals, terms)

    def _observe(self, changed: np.ndarray) -> Arrays:
        for camera, old in self._frames.items():
            self._frames[camera] = with_rows(old, changed, self.backend.render(changed, camera))
        return {**self._frames, "sensors": self.backend.state["sensors"].copy(), **self.backend.readings()}

    def _remember(self, values: Arrays, changed: np.ndarray) -> None:
        if len(rows := changed.nonzero()[0]) == self.num_envs:
            self._truth.update(values)
            return
        for name, new in values.items():
            self._truth[name] = self._truth[name].copy()  # the caller may still hold the last
            self._truth[name][rows] = new

    def _info(self, changed: np.ndarray, goals: np.ndarray, terms: np.ndarray) -> Arrays:
        self._remember(self.backend.named_boxes(changed), changed)
        state, progress = self.backend.state, self._referee.progress
        position, rotation, velocity = motion_of(state)
        info = {
            "outcome": NAMES.take(progress["outcome"]),
            "collided": state["collided"].copy(),
            "position": position,
            "rotation": rotation,
            "velocity": velocity,
            "reward_terms": terms,
            "goal": goals,
            **self._truth,
        }
        if self._coasts:
            info["done"] = progress["done"].copy()
        if len(self._box_keys) == 1:
            info["goal_box"] = info[self._box_keys[0]]
            return info
        boxes = np.array([info[key] for key in self._box_keys])
        box, finished = boxes[progress["stage"], np.arange(self.num_envs)], progress["finished"].copy()
        return {**info, "goal_box": box, "stages": finished, "score": self._scores[finished]}
