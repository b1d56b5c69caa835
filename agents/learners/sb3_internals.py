"""The policy and the buffer that we hand to sb3-contrib's `RecurrentPPO`.

They use no private name, but they do rely on how its methods call them, which it does not document. A test fails
when those methods change.
"""

from collections.abc import Callable, Generator, Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.recurrent.buffers import RecurrentDictRolloutBuffer
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.common.recurrent.type_aliases import RecurrentDictRolloutBufferSamples, RNNStates
from stable_baselines3.common.buffers import DictRolloutBuffer
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor
from torch.distributions import Normal

from agents.learners.sb3_env import Sb3Env
from agents.policy.network import Memory, Network, Sequences
from envs.batch import Arrays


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
        return self.network.prepare(observation, self.precision)

    def _fused(self, prepared: Mapping[str, Tensor]) -> Tensor:
        return self.network.fuse(prepared, self.precision).features

    def _spread(self, means: Tensor) -> Normal:
        return Normal(means, self.network.log_std.exp(), validate_args=False)


class WholeEnvBuffer(RecurrentDictRolloutBuffer):
    """Each minibatch is the whole rollout of some envs, so it needs only their first memory.

    The parent keeps every step's memory, and pads every episode, observations included.
    """

    def __init__(self, ppo: RecurrentPPO, env: Sb3Env, minibatches: int) -> None:
        nothing = spaces.Dict(), ppo.action_space, (0, 0, 0, 0)
        super().__init__(ppo.n_steps, *nothing, ppo.device, ppo.gae_lambda, ppo.gamma, ppo.n_envs)
        assert isinstance(ppo.policy, Sb3Policy)
        self._env, self._prepare, self._minibatches = env, ppo.policy.prepare, min(minibatches, self.n_envs)
        self._prepared: dict[str, Tensor] = {}  # (envs, steps, ...), kept from one rollout to the next

    def add(  # type: ignore[override]
        self,
        observation: Arrays,
        actions: np.ndarray,
        rewards: np.ndarray,
        starts: np.ndarray,
        values: Tensor,
        log_probs: Tensor,
        lstm_states: RNNStates,
    ) -> None:
        if self.pos == 0:
            self._memory = lstm_states
        for name, part in self._prepare(obs_as_tensor(observation, self.device)).items():  # type: ignore[arg-type]
            if name not in self._prepared:
                self._prepared[name] = part.new_empty(self.n_envs, self.buffer_size, *part.shape[1:])
            self._prepared[name][:, self.pos] = part
        # A step that never ran ends its episode with the value that was predicted for it, and so has no advantage.
        rewards = np.where(self._env.lost, values.cpu().numpy()[:, 0], rewards)
        DictRolloutBuffer.add(self, {}, actions, rewards, starts, values, log_probs)

    def get(self, batch_size: int | None = None) -> Generator[Any, None, None]:
        for envs in np.array_split(torch.randperm(self.n_envs).numpy(), self._minibatches):
            yield self._of_envs(envs)

    def _of_envs(self, envs: np.ndarray) -> RecurrentDictRolloutBufferSamples:
        chosen = self.to_torch(envs)

        def by_env(array: np.ndarray) -> Tensor:  # (steps, all envs, ...) to (envs × steps, ...)
            return self.to_torch(array.swapaxes(0, 1)[envs].reshape(-1, *array.shape[2:]), copy=False)

        return RecurrentDictRolloutBufferSamples(
            observations={name: part.index_select(0, chosen).flatten(0, 1) for name, part in self._prepared.items()},
            actions=by_env(self.actions),
            old_values=by_env(self.values),
            old_log_prob=by_env(self.log_probs),
            advantages=by_env(self.advantages),
            returns=by_env(self.returns),
            lstm_states=RNNStates(*(tuple(part.index_select(1, chosen) for part in head) for head in self._memory)),
            episode_starts=by_env(self.episode_starts),
            mask=torch.ones(len(envs) * self.buffer_size, device=self.device),
        )
