"""A same-step Gymnasium vector env as Stable-Baselines3's `VecEnv`."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from stable_baselines3.common.vec_env import VecEnv

from agents.evaluation.episodes import Episode, EpisodeStatistics
from envs.batch import Arrays
from envs.task import Outcome


class Sb3Env(VecEnv):
    def __init__(self, env: VectorEnv, reward_scale: float) -> None:
        self.env, self._reward_scale = env, reward_scale
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.episodes: list[Episode] = []  # finished ones, for the caller to take
        self.lost = np.zeros(env.num_envs, bool)  # where the latest step never ran because its worker died
        self.statistics = EpisodeStatistics(env.num_envs)
        self._next_seed: int | None = None

    def seed(self, seed: int | None = None) -> list[int | None]:
        self._next_seed = seed
        return [None if seed is None else seed + i for i in range(self.num_envs)]

    def reset(self) -> Arrays:
        observation, _ = self.env.reset(seed=self._next_seed)
        self._next_seed, self.statistics = None, EpisodeStatistics(self.num_envs)
        return observation

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Arrays, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        step = observation, rewards, terminated, truncated, info = self.env.step(self._actions)
        self.episodes += self.statistics.add(step)
        self.lost = info.get("final_info", info)["outcome"] == Outcome.LOST.value
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        for i in np.flatnonzero(truncated & ~terminated & ~self.lost):
            infos[i] = {"terminal_observation": info["final_obs"][i], "TimeLimit.truncated": True}
        return observation, (rewards * self._reward_scale).astype(np.float32), terminated | truncated, infos

    def close(self) -> None:
        self.env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.env, attr_name)] * (self.num_envs if indices is None else np.size(indices))

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False] * (self.num_envs if indices is None else np.size(indices))

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("a native batch has no separate envs")

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        raise NotImplementedError("a native batch has no separate envs")
