"""Perception on the env's side: each frame is encoded once, and the policy never receives it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from envs.batch import Arrays, ResetSeed, Step, still_running, with_rows

Forward = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[Arrays, np.ndarray]]


@dataclass(frozen=True)
class PerceptionRunner:
    """A `Perception` over numpy arrays, fit to send to a worker."""

    forward: Forward
    image_size: tuple[int, int] | None
    spaces: Mapping[str, Box]
    initial_state: np.ndarray  # (1, S)
    reads_true_box: bool


def view(observation: Arrays, info: Arrays, reads_true_box: bool) -> np.ndarray:
    """What a perception takes as its frames. With no camera, that has no columns."""
    if reads_true_box:
        return info["goal_box"]
    return observation.get("image", observation["sensors"][:, :0])


class PerceptionWrapper(VectorWrapper):
    """Replaces `image` with features. It goes inside `Autoreset`, so an episode's last frame keeps its memory."""

    def __init__(self, env: VectorEnv, runner: PerceptionRunner) -> None:
        super().__init__(env)
        assert isinstance(env.single_observation_space, Dict)
        self.single_observation_space = Dict({"sensors": env.single_observation_space["sensors"], **runner.spaces})
        self._runner, self._state = runner, runner.initial_state.repeat(env.num_envs, 0)
        self._features: Arrays = dict.fromkeys(runner.spaces)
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
            frames = view(observation, info, self._runner.reads_true_box)
            frames = frames if mask.all() else frames[mask]
            features, self._state[mask] = self._runner.forward(frames, self._state[mask], np.full(len(frames), reset))
            self._features = {name: with_rows(old, mask, features[name]) for name, old in self._features.items()}
        return {"sensors": observation["sensors"], **self._features}
