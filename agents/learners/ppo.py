"""PPO and A2C, on sb3-contrib's `RecurrentPPO`, over envs that step in lockstep."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Dict
from gymnasium.vector import VectorEnv
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from agents.learners import Update
from agents.learners.optimiser import optimiser_of
from agents.learners.sb3_env import Sb3Env
from agents.learners.sb3_internals import Sb3Policy, WholeEnvBuffer
from agents.learners.threads import one_thread
from agents.policy.fusion import Convolutions
from agents.policy.network import Network
from agents.settings import Algo

# Weights times steps in a minibatch. Below this, waking threads for each small product costs more than they save.
LIGHT = 10**9


class PpoLearner:
    """`next_seed` gives the envs' seed whenever they start afresh.

    `second_batch` builds a number of envs for an evaluation. Without it, the training envs finish their episodes first
    and then fly the evaluation too.
    """

    def __init__(
        self,
        network: Network,
        env: VectorEnv,
        algo: Algo,
        next_seed: Callable[[], int],
        precision: torch.dtype,
        second_batch: Callable[[int], VectorEnv] | None = None,
    ) -> None:
        self._env, self._next_seed, self._second_batch = Sb3Env(env, algo.reward_scale), next_seed, second_batch
        self._flying, self._epochs_done = False, 0
        # SB3 would make channel-first whatever is declared as an image, and the network takes frames as they come.
        assert isinstance(env.single_observation_space, Dict)
        shapes = {name: space.shape for name, space in env.single_observation_space.items()}
        self._env.observation_space = Dict({name: Box(-np.inf, np.inf, shape) for name, shape in shapes.items()})
        self.ppo = ppo = _RecurrentPpo(
            Sb3Policy,
            self._env,
            n_steps=1,  # for the buffer that it allocates and we replace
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
        ppo.n_steps = algo.rollout
        ppo.rollout_buffer = WholeEnvBuffer(ppo, self._env, algo.minibatches)
        weights, rows = (
            sum(each.numel() for each in network.parameters()),
            algo.rollout * env.num_envs / algo.minibatches,
        )
        ppo.light = weights * rows < LIGHT and not any(isinstance(each, Convolutions) for each in network.modules())
        ppo.set_logger(Logger(None, []))

    def update(self, learning_rate: float) -> Update:
        ppo, env = self.ppo, self._env
        if not self._flying:
            env.seed(self._next_seed())
        ppo.lr_schedule, decisions = ConstantSchedule(learning_rate), ppo.n_steps * env.num_envs
        ppo.learn(decisions, log_interval=None, reset_num_timesteps=not self._flying)  # type: ignore[arg-type]
        self._flying, self._epochs_done = True, self._epochs_done + ppo.n_epochs
        episodes, env.episodes = env.episodes, []
        scalars = {name.removeprefix("train/"): float(value) for name, value in ppo.logger.name_to_value.items()}
        return Update(decisions, episodes, scalars | {"n_updates": float(self._epochs_done)})

    @contextmanager
    def evaluation_envs(self, episodes: int) -> Iterator[VectorEnv]:
        if self._second_batch:
            with closing(self._second_batch(min(episodes, self._env.num_envs))) as env:
                yield env
        else:
            if self._flying:
                self._finish_episodes()
            yield self._env.env

    def _finish_episodes(self) -> None:
        """Fly on, without learning, until each env's current episode has ended. The next update reports them."""
        ppo, env, numbers = self.ppo, self._env, self._env.statistics.begun.copy()
        unfinished = ConvertCallback(lambda *_: bool((env.statistics.begun == numbers).any()))
        unfinished.init_callback(ppo)
        while ppo.collect_rollouts(env, unfinished, ppo.rollout_buffer, ppo.n_steps):
            pass
        # Of the episodes that began meanwhile only the short ones have ended, so none of them counts.
        env.episodes = [episode for episode in env.episodes if episode.number == numbers[episode.env]]
        self._flying = False

    def state_dict(self) -> dict[str, Any]:
        return {"optimiser": self.ppo.policy.optimizer.state_dict(), "updates": self._epochs_done}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.ppo.policy.optimizer.load_state_dict(state["optimiser"])
        self._epochs_done = state["updates"]


class _RecurrentPpo(RecurrentPPO):
    """Chooses the threads for each half of an update."""

    light: bool

    def collect_rollouts(self, *args: Any, **kwargs: Any) -> bool:
        # Autocast keeps its rounded weights until the outermost block ends, so this one rounds them once a rollout.
        with one_thread(), torch.autocast(self.device.type, enabled=False):
            return super().collect_rollouts(*args, **kwargs)

    def train(self) -> None:
        with one_thread() if self.light else nullcontext():
            super().train()
