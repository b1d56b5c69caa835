"""A batch of one as a plain Gymnasium env."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import VectorEnv

from configs.schema import InputError
from envs.batch import RENDER_MODES, Arrays, rows


class SingleEnv(gymnasium.Env):
    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(self, batch: VectorEnv) -> None:
        self.batch, self.render_mode = batch, batch.render_mode
        self.observation_space, self.action_space = batch.single_observation_space, batch.single_action_space
        self.metadata = {key: value for key, value in batch.metadata.items() if key != "autoreset_mode"}
        self._running = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Arrays, Arrays]:
        super().reset(seed=seed)
        observation, info = self.batch.reset(seed=seed)
        self._running = True
        return rows(observation, 0), _first(info)

    def step(self, action: Any) -> tuple[Arrays, float, bool, bool, Arrays]:
        if not self._running:
            raise ResetNeeded("no episode is running: call reset before step")
        if np.shape(action) != self.action_space.shape:
            raise InputError(f"an action must have shape {self.action_space.shape}, not {np.shape(action)}")
        observation, rewards, terminated, truncated, info = self.batch.step([action])
        self._running = not (terminated[0] or truncated[0])
        return rows(observation, 0), float(rewards[0]), bool(terminated[0]), bool(truncated[0]), _first(info)

    def render(self) -> Any:
        frames: Any = self.batch.render()
        return frames and frames[0]

    def close(self) -> None:
        self.batch.close()


def _first(info: Arrays) -> Arrays:
    return {key: value.item(0) if value.ndim == 1 else value[0] for key, value in info.items()}
