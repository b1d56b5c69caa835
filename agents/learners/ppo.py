"""PPO and A2C, on sb3-contrib's `RecurrentPPO`, over envs that step in lockstep."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from agents.learners import Update
from agents.learners.optimiser import optimiser_of
from agents.learners.sb3_buffer import WholeEnvBuffer
from agents.learners.sb3_env import Sb3Env
from agents.learners.sb3_policy import Sb3Policy
from agents.policy.fusion import Convolutions
from agents.policy.network import Network
from agents.settings import Algo

# Weights times steps in a minibatch. Below this, waking threads for each small product costs more than they save.
LIGHT = 10**9


class PpoLearner:
    """`next_seed` gives the envs' seed whenever they start afresh: at first, and after each loan."""

    def __init__(
        self, network: Network, env: VectorEnv, algo: Algo, next_seed: Callable[[], int], precision: torch.dtype
    ) -> None:
        self._env, self._next_seed = Sb3Env(env, algo.reward_scale), next_seed
        self.ppo = ppo = _RecurrentPpo(
            Sb3Policy,
            self._env,
            n_steps=algo.rollout,
            n_epochs=algo.epochs,
            gamma=algo.gamma,
            gae_lambda=algo.gae_lambda,
            clip_range=algo.clip,
            normalize_advantage=algo.normalise_advantage,
            ent_coef=algo.entropy_weight,
            vf_coef=algo.value_weight,
            max_grad_norm=algo.max_grad_norm,
            policy_kwargs={"network": network, "optimiser": optimiser_of(network, algo), "precision": precision},
            device=network.log_std.device,
        )
        ppo.rollout_buffer = WholeEnvBuffer(ppo, algo.minibatches)
        weights, rows = (
            sum(each.numel() for each in network.parameters()),
            algo.rollout * env.num_envs / algo.minibatches,
        )
        self._light = weights * rows < LIGHT and not any(isinstance(each, Convolutions) for each in network.modules())
        ppo.set_logger(Logger(None, []))
        self._callback = _ExcuseLostSteps()
        self._callback.init_callback(ppo)

    def update(self, learning_rate: float) -> Update:
        ppo, env = self.ppo, self._env
        if ppo._last_obs is None:
            env.seed(self._next_seed())
            ppo._last_obs, ppo._last_episode_starts = env.reset(), np.ones(env.num_envs, bool)
        # Autocast keeps its rounded weights until the outermost block ends, so this one rounds them once a rollout.
        with _one_thread(), torch.autocast(ppo.device.type, enabled=False):
            ppo.collect_rollouts(env, self._callback, ppo.rollout_buffer, ppo.n_steps)
        ppo.lr_schedule = ConstantSchedule(learning_rate)
        with _one_thread() if self._light else nullcontext():
            ppo.train()
        episodes, env.episodes = env.episodes, []
        scalars = {name.removeprefix("train/"): float(value) for name, value in ppo.logger.name_to_value.items()}
        return Update(ppo.n_steps * env.num_envs, episodes, scalars)

    def evaluation_envs(self) -> VectorEnv:
        self.ppo._last_obs = None
        return self._env.env

    def state_dict(self) -> dict[str, Any]:
        return {"optimiser": self.ppo.policy.optimizer.state_dict(), "updates": self.ppo._n_updates}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.ppo.policy.optimizer.load_state_dict(state["optimiser"])
        self.ppo._n_updates = state["updates"]


class _RecurrentPpo(RecurrentPPO):
    @staticmethod
    def _wrap_env(env: Any, verbose: int = 0, monitor_wrapper: bool = True) -> Any:
        """The network takes frames channel-last, as they come."""
        return env

    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: np.ndarray | None = None) -> None:
        """`Sb3Env` counts episodes for the whole batch at once."""


class _ExcuseLostSteps(BaseCallback):
    """A step that never ran ends its episode with the value that was predicted for it, and so has no advantage."""

    def _on_step(self) -> bool:
        lost = self.locals["env"].lost
        if lost.any():
            self.locals["rewards"][lost] = self.locals["values"].cpu().numpy()[lost, 0]
        return True


@contextmanager
def _one_thread() -> Iterator[None]:
    """For many small calls, in which other threads would only wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
