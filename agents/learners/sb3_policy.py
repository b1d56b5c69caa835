"""Our network as sb3-contrib's recurrent policy, and a rollout buffer that feeds it without padding."""

from collections.abc import Callable, Generator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.recurrent.buffers import RecurrentDictRolloutBuffer
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.common.recurrent.type_aliases import RecurrentDictRolloutBufferSamples, RNNStates
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor
from torch.distributions import Normal

from agents.network import Memory, Network


class Sb3Policy(RecurrentActorCriticPolicy):
    """The three calls that `RecurrentPPO` makes. The parent's constructor is skipped: it would build other layers."""

    def __init__(
        self,
        observation_space: spaces.Dict,
        action_space: spaces.Box,
        lr_schedule: Callable[[float], float],
        use_sde: bool,
        network: Network,
        optimiser: torch.optim.Optimizer,
    ) -> None:
        BasePolicy.__init__(self, observation_space, action_space)
        self.network, self.optimizer = network, optimiser
        self.lstm_actor, self.log_std = network.actor.lstm, network.log_std

    def forward(  # type: ignore[override]
        self, obs: dict[str, Tensor], lstm_states: RNNStates, episode_starts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, RNNStates]:
        features, starts = self.network.fusion(obs), episode_starts.bool()
        means, actor = self.network.actor(features, Memory(*lstm_states.pi), starts)
        values, critic = self.network.critic(features, Memory(*lstm_states.vf), starts)
        spread = self._spread(means)
        actions = spread.rsample()
        return actions, values, spread.log_prob(actions).sum(1), RNNStates(actor, critic)

    def predict_values(self, obs: Any, lstm_states: Any, episode_starts: Tensor) -> Tensor:  # type: ignore[override]
        return self.network.critic(self.network.fusion(obs), Memory(*lstm_states), episode_starts.bool())[0]

    def evaluate_actions(  # type: ignore[override]
        self, obs: dict[str, Tensor], actions: Tensor, lstm_states: RNNStates, episode_starts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        features, starts = self.network.fusion(obs), episode_starts.bool().view(lstm_states.pi[0].shape[1], -1)
        spread = self._spread(self.network.actor.unroll(features, Memory(*lstm_states.pi), starts))
        values = self.network.critic.unroll(features, Memory(*lstm_states.vf), starts)
        return values, spread.log_prob(actions).sum(1), spread.entropy().sum(1)

    def _spread(self, means: Tensor) -> Normal:
        return Normal(means, self.network.log_std.exp(), validate_args=False)


class WholeEnvBuffer(RecurrentDictRolloutBuffer):
    """Each minibatch is the whole rollout of some envs. The parent pads every episode, observations included."""

    minibatches = 1

    def get(self, batch_size: int | None = None) -> Generator[Any, None, None]:
        for envs in np.array_split(torch.randperm(self.n_envs).numpy(), min(self.minibatches, self.n_envs)):
            yield self._of_envs(envs)

    def _of_envs(self, envs: np.ndarray) -> RecurrentDictRolloutBufferSamples:
        order = (envs[:, None] + self.n_envs * np.arange(self.buffer_size)).ravel()

        def by_env(array: np.ndarray) -> Tensor:  # (steps, all envs, ...) to (envs × steps, ...)
            return self.to_torch(array.reshape(-1, *array.shape[2:]).take(order, 0), copy=False)

        def first(hidden: np.ndarray, cell: np.ndarray) -> Memory:  # each (steps, 1, all envs, size)
            return Memory(*(self.to_torch(part[0].take(envs, 1), copy=False) for part in (hidden, cell)))

        return RecurrentDictRolloutBufferSamples(
            observations={name: by_env(array) for name, array in self.observations.items()},
            actions=by_env(self.actions),
            old_values=by_env(self.values),
            old_log_prob=by_env(self.log_probs),
            advantages=by_env(self.advantages),
            returns=by_env(self.returns),
            lstm_states=RNNStates(
                first(self.hidden_states_pi, self.cell_states_pi), first(self.hidden_states_vf, self.cell_states_vf)
            ),
            episode_starts=by_env(self.episode_starts),
            mask=torch.ones(len(order), device=self.device),
        )
