"""A batch of envs for any algorithm of Stable-Baselines3."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.vec_env import VecEnv

from configs.schema import InputError
from envs.batch import Arrays, rows
from envs.tasks.outcomes import Outcome


class Sb3VecEnv(VecEnv):
    """SB3's `VecEnv` over `gymnasium.make_vec(..., autoreset_mode="SameStep")`.

    An env's info is empty until its episode ends. It then holds that episode's last info, and `is_success`.
    """

    def __init__(self, env: VectorEnv) -> None:
        if env.metadata["autoreset_mode"] != AutoresetMode.SAME_STEP:
            raise InputError('Stable-Baselines3 needs an env made with autoreset_mode="SameStep"')
        self.env, self._next_seed = env, None
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def seed(self, seed: Any = None) -> list[int | None]:
        self._next_seed = seed
        return [None if seed is None else seed + i for i in range(self.num_envs)]

    def reset(self) -> Arrays:
        seed, self._next_seed = self._next_seed, None
        return dict(self.env.reset(seed=seed)[0])

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Arrays, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observation, rewards, terminated, truncated, info = self.env.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for i in np.flatnonzero(terminated | truncated):
            last = infos[i] = rows(info["final_info"], i)
            last["is_success"] = bool(last["outcome"] == Outcome.SUCCESS)
            last["TimeLimit.truncated"] = bool(truncated[i] and not terminated[i])
            last["terminal_observation"] = info["final_obs"][i]
        # SB3's wrappers replace the entries of the dictionary, and the env may still hold it.
        return dict(observation), rewards.astype(np.float32), terminated | truncated, infos

    def get_images(self) -> list[Any]:
        return list(self.env.render() or [None] * self.num_envs)

    def close(self) -> None:
        self.env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._chosen(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._chosen(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("a native batch has no separate envs")

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        raise NotImplementedError("a native batch has no separate envs")

    def _chosen(self, indices: Any) -> Any:
        return range(self.num_envs) if indices is None else np.atleast_1d(indices)
