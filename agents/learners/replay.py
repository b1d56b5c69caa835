"""The latest rollouts with their teacher's labels, to be learnt from again in any order."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor


class Replay:
    """A ring of rollouts. One is written while the others are read."""

    def __init__(self, rollout: int, most_bytes: float, most_rollouts: int) -> None:
        self._rollout, self._most_bytes, self._most_rollouts = rollout, most_bytes, most_rollouts
        self._steps: dict[str, Tensor] = {}  # (slots, envs, steps, ...)
        self._memories = torch.empty(0)  # (slots, envs, S) the network's state before each rollout
        self._finished = 0

    def __len__(self) -> int:
        """The rollouts that can be read."""
        return min(self._finished, len(self._memories) - 1) if self._steps else 0

    def write(self, step: int, values: Mapping[str, Tensor], memory: Tensor) -> None:
        """One decision of every env, and the memory from which it was made."""
        if not self._steps:
            size = self._rollout * sum(each.nbytes for each in values.values())
            slots = max(min(int(self._most_bytes // size), self._most_rollouts), 1) + 1
            self._memories = memory.new_empty(slots, *memory.shape)
            self._steps = {
                name: each.new_empty(slots, len(each), self._rollout, *each.shape[1:]) for name, each in values.items()
            }
        slot = self._finished % len(self._memories)
        if step == 0:
            self._memories[slot] = memory
        for name, each in values.items():
            self._steps[name][slot, :, step] = each

    def finish_rollout(self) -> None:
        self._finished += 1

    def sample(self, count: int, random: np.random.Generator) -> tuple[dict[str, Tensor], Tensor]:
        """The steps of `count` envs' rollouts as (count × steps, ...), and the (count, S) memories before them."""
        slots, envs, _ = self._memories.shape
        chosen = (self._finished - 1 - random.integers(len(self), size=count)) % slots * envs + random.integers(
            envs, size=count
        )
        rows = torch.as_tensor(chosen, device=self._memories.device)
        steps = {name: each.flatten(0, 1).index_select(0, rows).flatten(0, 1) for name, each in self._steps.items()}
        return steps, self._memories.flatten(0, 1)[rows]
