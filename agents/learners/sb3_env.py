"""The training envs as our PPO sees them: rewards scaled, episodes counted, and only the infos that it reads."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from agents.evaluation.episodes import Episode, EpisodeStatistics
from agents.sb3 import Sb3VecEnv
from envs.batch import Arrays
from envs.tasks.outcomes import Outcome


class Sb3Env(Sb3VecEnv):
    def __init__(self, env: VectorEnv, reward_scale: float) -> None:
        super().__init__(env)
        self._reward_scale = reward_scale
        self.episodes: list[Episode] = []  # finished ones, for the caller to take
        self.lost = np.zeros(env.num_envs, bool)  # where the latest step never ran because its worker died
        self.statistics = EpisodeStatistics(env)

    def reset(self) -> Arrays:
        self.statistics = EpisodeStatistics(self.env)
        return super().reset()

    def step_wait(self) -> tuple[Arrays, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        step = observation, rewards, terminated, truncated, info = self.env.step(self._actions)
        self.episodes += self.statistics.add(step)
        self.lost = info.get("final_info", info)["outcome"] == Outcome.LOST.value
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        for i in np.flatnonzero(truncated & ~terminated & ~self.lost):
            infos[i] = {"terminal_observation": info["final_obs"][i], "TimeLimit.truncated": True}
        return observation, (rewards * self._reward_scale).astype(np.float32), terminated | truncated, infos
