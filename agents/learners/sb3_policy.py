"""Our network as sb3-contrib's recurrent policy."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.common.recurrent.type_aliases import RNNStates
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor
from torch.distributions import Normal

from agents.policy.network import Memory, Network, Sequences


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
        precision: torch.dtype,
    ) -> None:
        BasePolicy.__init__(self, observation_space, action_space)
        self.network, self.optimizer, self.precision = network, optimiser, precision
        self.lstm_actor, self.log_std = network.actor.lstm, network.log_std

    def forward(  # type: ignore[override]
        self, obs: dict[str, Tensor], lstm_states: RNNStates, episode_starts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, RNNStates]:
        features, starts = self._fused(self.prepare(obs)), episode_starts.bool()
        means, actor = self.network.actor(features, Memory(*lstm_states.pi), starts)
        values, critic = self.network.critic(features, Memory(*lstm_states.vf), starts)
        spread = self._spread(means)
        actions = spread.rsample()
        return actions, values, spread.log_prob(actions).sum(1), RNNStates(actor, critic)

    def predict_values(self, obs: Any, lstm_states: Any, episode_starts: Tensor) -> Tensor:  # type: ignore[override]
        return self.network.critic(self._fused(self.prepare(obs)), Memory(*lstm_states), episode_starts.bool())[0]

    def evaluate_actions(  # type: ignore[override]
        self, obs: dict[str, Tensor], actions: Tensor, lstm_states: RNNStates, episode_starts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`obs` has been through `prepare`, and holds whole rollouts, env by env."""
        sequences = Sequences.of(self._fused(obs), episode_starts.bool().view(lstm_states.pi[0].shape[1], -1))
        spread = self._spread(self.network.actor.unroll(sequences, Memory(*lstm_states.pi)))
        values = self.network.critic.unroll(sequences, Memory(*lstm_states.vf))
        return values, spread.log_prob(actions).sum(1), spread.entropy().sum(1)

    def prepare(self, observation: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """The fusion's inputs, with the vectors that its layers read as they are already in their precision."""
        prepared = self.network.fusion.prepare(observation)
        return {name: part.to(self.precision) if part.ndim == 2 else part for name, part in prepared.items()}

    def _fused(self, prepared: Mapping[str, Tensor]) -> Tensor:
        """Only these layers are rounded. In bfloat16, an LSTM's cell could not gather small changes."""
        with torch.autocast(self.log_std.device.type, torch.bfloat16, enabled=self.precision == torch.bfloat16):
            return self.network.fusion.fuse(prepared).float()

    def _spread(self, means: Tensor) -> Normal:
        return Normal(means, self.network.log_std.exp(), validate_args=False)
