"""A rollout buffer that holds what our policy learns from in the form, and on the device, where it is needed."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.recurrent.buffers import RecurrentDictRolloutBuffer
from sb3_contrib.common.recurrent.type_aliases import RecurrentDictRolloutBufferSamples, RNNStates
from stable_baselines3.common.buffers import DictRolloutBuffer
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor

from agents.learners.sb3_policy import Sb3Policy
from envs.batch import Arrays


class WholeEnvBuffer(RecurrentDictRolloutBuffer):
    """Each minibatch is the whole rollout of some envs, so it needs only their first memory.

    The parent keeps every step's memory, and pads every episode, observations included.
    """

    def __init__(self, ppo: RecurrentPPO, minibatches: int) -> None:
        nothing = spaces.Dict(), ppo.action_space, (0, 0, 0, 0)
        super().__init__(ppo.n_steps, *nothing, ppo.device, ppo.gae_lambda, ppo.gamma, ppo.n_envs)
        assert isinstance(ppo.policy, Sb3Policy)
        self._prepare, self._minibatches = ppo.policy.prepare, min(minibatches, self.n_envs)
        self._prepared: dict[str, Tensor] = {}  # (envs, steps, ...), kept from one rollout to the next

    def add(self, observation: Arrays, *rest: Any, lstm_states: RNNStates) -> None:  # type: ignore[override]
        if self.pos == 0:
            self._memory = lstm_states
        for name, part in self._prepare(obs_as_tensor(observation, self.device)).items():  # type: ignore[arg-type]
            if name not in self._prepared:
                self._prepared[name] = part.new_empty(self.n_envs, self.buffer_size, *part.shape[1:])
            self._prepared[name][:, self.pos] = part
        DictRolloutBuffer.add(self, {}, *rest)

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
