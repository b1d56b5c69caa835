"""Perception on the env's side: each frame is encoded once, and the policy never receives it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from envs.batch import Arrays, ResetSeed, Step, still_running, with_rows
from envs.observation import Layout

Forward = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[Arrays, np.ndarray]]


@dataclass(frozen=True)
class PerceptionRunner:
    """A `Perception` over numpy arrays, fit to send to a worker."""

    forward: Forward
    image_size: tuple[int, int] | None
    spaces: Mapping[str, Box]
    initial_state: np.ndarray  # (1, S)
    reads_true_box: bool


class Perceiver:
    """Runs a perception on each camera of a batch, with a memory for each camera of each env."""

    def __init__(self, runner: PerceptionRunner, layout: Layout, num_envs: int) -> None:
        self._runner, self._layout = runner, layout.seen_at(runner.image_size)
        self._states = {camera: runner.initial_state.repeat(num_envs, 0) for camera in self._layout.cameras}
        self.spaces = self._layout.features(runner.spaces)

    def views(self, observation: Arrays, info: Arrays) -> Arrays:
        """What the perception takes as each camera's frames. With no camera, that has no columns."""
        if self._runner.image_size:
            return {camera: observation[camera] for camera in self._states}
        return dict.fromkeys(
            self._states, info["goal_box"] if self._runner.reads_true_box else observation["sensors"][:, :0]
        )

    def __call__(self, views: Arrays, envs: np.ndarray, reset: np.ndarray) -> Arrays:
        """The features of `views`, which has a row for each of `envs`, a mask or indices."""
        features: Arrays = {}
        for camera, state in self._states.items():
            seen, state[envs] = self._runner.forward(views[camera], state[envs], reset)
            features |= {self._layout.feature_key(camera, name): value for name, value in seen.items()}
        return features


class PerceptionWrapper(VectorWrapper):
    """Replaces frames with features. It goes inside `Autoreset`, so an episode's last frame keeps its memory."""

    def __init__(self, env: VectorEnv, runner: PerceptionRunner, layout: Layout) -> None:
        super().__init__(env)
        assert isinstance(env.single_observation_space, Dict)
        self._perceiver, self._readings = Perceiver(runner, layout, env.num_envs), tuple(layout.readings)
        readings = {key: env.single_observation_space[key] for key in self._readings}
        self.single_observation_space = Dict({**readings, **self._perceiver.spaces})
        self._features: Arrays = dict.fromkeys(self._perceiver.spaces)
        self._running = np.zeros(env.num_envs, bool)

    @property  # type: ignore[misc]
    def observation_space(self) -> Any:  # type: ignore[override]
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: ResetSeed = None, options: Mapping[str, Any] | None = None) -> tuple[Any, Arrays]:
        observation, info = self.env.reset(seed=seed, options=options)  # type: ignore[arg-type]
        mask = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        self._running = still_running(self._running, mask, options)
        return self._perceive(observation, info, mask, reset=True), info

    def step(self, actions: Any) -> Step:  # type: ignore[override]
        observation, rewards, terminated, truncated, info = self.env.step(actions)
        observation = self._perceive(observation, info, self._running, reset=False)
        self._running &= ~(terminated | truncated)
        return observation, rewards, terminated, truncated, info

    def _perceive(self, observation: Arrays, info: Arrays, mask: np.ndarray, reset: bool) -> Arrays:
        if self._features and mask.any():
            views = self._perceiver.views(observation, info)
            views = views if mask.all() else {camera: frames[mask] for camera, frames in views.items()}
            features = self._perceiver(views, mask, np.full(mask.sum(), reset))
            self._features = {name: with_rows(old, mask, features[name]) for name, old in self._features.items()}
        return {key: observation[key] for key in self._readings} | self._features
