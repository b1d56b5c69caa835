"""The one network that every learner trains: fusion, then an LSTM and a linear head each for actor and critic."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import torch
from gymnasium.spaces import Box
from torch import Tensor, nn

from agents.fusion import Fusion
from agents.settings import Policy
from envs.batch import ACTIONS


class Memory(NamedTuple):
    hidden: Tensor  # (1, N, size)
    cell: Tensor  # (1, N, size)


class Head(nn.Module):
    """An LSTM and a linear layer."""

    def __init__(self, inputs: int, memory: int, outputs: int, gain: float) -> None:
        super().__init__()
        self.lstm, self.linear = nn.LSTM(inputs, memory), nn.Linear(memory, outputs)
        _initialise(self.linear, gain)

    def forward(self, features: Tensor, memory: Memory, starts: Tensor) -> tuple[Tensor, Memory]:
        """One step: `features` is (N, D), and `starts` (N,) is true where an episode begins."""
        hidden, cell = (part.masked_fill(starts[None, :, None], 0) for part in memory)
        outputs, memory = self.run(features[None], Memory(hidden, cell))
        return outputs[0], memory

    def run(self, features: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        """Sequences (T, N, D) in which no episode starts."""
        outputs, after = self.lstm(features, memory)
        return self.linear(outputs), Memory(*after)

    def unroll(self, features: Tensor, memory: Memory, starts: Tensor) -> Tensor:
        """T steps of N envs: `features` is (N × T, D), env by env, and `starts` is (N, T).

        Each stretch of an episode becomes a padded sequence of its own, so one LSTM call does all of them.
        """
        steps = starts.shape[1]
        cuts = starts.clone()
        cuts[:, 0] = True
        cuts = cuts.flatten()
        firsts, sequence = cuts.nonzero()[:, 0], cuts.cumsum(0) - 1
        slot = (torch.arange(len(cuts), device=cuts.device) - firsts[sequence]) * len(firsts) + sequence
        padded = features.new_zeros(steps * len(firsts), features.shape[1]).index_copy(0, slot, features)
        fresh = starts.flatten()[firsts][None, :, None]
        hidden, cell = (part[:, firsts // steps].masked_fill(fresh, 0) for part in memory)
        outputs, _ = self.run(padded.view(steps, len(firsts), -1), Memory(hidden, cell))
        return outputs.flatten(0, 1).index_select(0, slot)


class Network(nn.Module):
    def __init__(self, spaces: Mapping[str, Box], settings: Policy) -> None:
        super().__init__()
        self.memory_size = settings.memory
        self.fusion = Fusion(spaces, settings)
        for module in self.fusion.modules():
            if isinstance(module, nn.Linear | nn.Conv2d):
                _initialise(module, math.sqrt(2))
        self.actor = Head(self.fusion.size, settings.memory, len(ACTIONS), gain=0.01)
        self.critic = Head(self.fusion.size, settings.memory, 1, gain=1.0)
        self.log_std = nn.Parameter(torch.full((len(ACTIONS),), settings.log_std))

    def initial_state(self, count: int) -> Tensor:
        return torch.zeros(count, 2 * self.memory_size, device=self.log_std.device)

    def act(self, observation: Mapping[str, Tensor], state: Tensor, reset: Tensor) -> tuple[Tensor, Tensor]:
        """The likeliest actions (N, 4), and the actor's memory as one (N, 2 × size) tensor."""
        memory = Memory(*(part.contiguous() for part in state[None].split(self.memory_size, 2)))
        means, memory = self.actor(self.fusion(observation), memory, reset)
        return means.clamp(-1, 1), torch.cat(memory, 2)[0]

    def is_finite(self) -> bool:
        return all(parameter.isfinite().all() for parameter in self.parameters())


def _initialise(layer: nn.Linear | nn.Conv2d, gain: float) -> None:
    nn.init.orthogonal_(layer.weight, gain)
    assert layer.bias is not None
    nn.init.zeros_(layer.bias)
