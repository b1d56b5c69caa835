"""A taught network reads a little of its own past. A controller keeps that in its state; in training, envs give it."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict
from gymnasium.vector import VectorEnv, VectorWrapper

from agents.policy.network import HISTORY, HISTORY_FIELDS
from envs.batch import ACTIONS, Arrays, Step
from sim.sensors.inertial import INERTIAL


class WithHistory(VectorWrapper):
    """Over an env with same-step autoreset, all of which is reset at once."""

    def __init__(self, env: VectorEnv) -> None:
        super().__init__(env)
        assert isinstance(env.single_observation_space, Dict)
        space = Box(-np.inf, np.inf, (len(HISTORY_FIELDS),))
        self.single_observation_space = Dict({**env.single_observation_space, HISTORY: space})

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, Arrays]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._first_depth = _depth(observation)
        return _extended(observation, np.zeros((self.num_envs, len(ACTIONS))), self._first_depth), info

    def step(self, actions: Any) -> Step:  # type: ignore[override]
        observation, rewards, terminated, truncated, info = self.env.step(actions)
        taken, ended = np.clip(actions, -1, 1), (terminated | truncated)[:, None]
        for i in np.flatnonzero(ended):
            info["final_obs"][i] = _extended(info["final_obs"][i], taken[i], self._first_depth[i])
        self._first_depth = np.where(ended, _depth(observation), self._first_depth)
        return _extended(observation, taken * ~ended, self._first_depth), rewards, terminated, truncated, info


def _depth(observation: Arrays) -> np.ndarray:
    return INERTIAL.read(observation["sensors"], "depth")[..., None]


def _extended(observation: Arrays, actions: np.ndarray, first_depth: np.ndarray) -> Arrays:
    return {**observation, HISTORY: np.concatenate([actions, _depth(observation) - first_depth], -1, dtype=np.float32)}
