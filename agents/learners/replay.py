"""The latest decisions of every env with their teacher's labels, to be learnt from again."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor


class Replay:
    """A ring in time for each env. One rollout is written while those before it are read."""

    def __init__(self, rollout: int, most_bytes: float, most_rollouts: int) -> None:
        self._rollout, self._most_bytes, self._most_rollouts = rollout, most_bytes, most_rollouts
        self._steps: dict[str, Tensor] = {}  # (envs, ring, ...)
        self._memories = torch.empty(0)  # (envs, rollouts, S) the network's state before each rollout
        self._began = np.empty((0, 0), int)  # (envs, ring) when each step's episode did
        self._written = self._readable = 0  # steps of each env, since the first

    def __len__(self) -> int:
        """The steps of each env that can be read."""
        return min(self._readable, self._began.shape[1] - self._rollout) if self._steps else 0

    def write(self, values: Mapping[str, Tensor], starts: np.ndarray, memory: Tensor) -> None:
        """One decision of every env, whether it starts an episode, and the memory from which it was made."""
        values = {**values, "starts": torch.as_tensor(starts, device=memory.device)}
        if not self._steps:
            self._allocate(values, memory)
        at = self._written % self._began.shape[1]
        self._began[:, at] = np.where(starts, self._written, self._began[:, at - 1])
        for name, each in values.items():
            self._steps[name][:, at] = each
        if at % self._rollout == 0:
            self._memories[:, at // self._rollout] = memory
        self._written += 1

    def finish_rollout(self) -> None:
        self._readable = self._written

    def sample(self, count: int, length: int, random: np.random.Generator) -> tuple[dict[str, Tensor], Tensor]:
        """`count` sequences of up to `length` steps as (count × steps, ...), and the (count, S) memories before them.

        A kept memory is an older network's, and a student that starts from those learns to distrust its own. So a
        sequence begins with its episode, unless it is for a part too late in that to be reached.
        """
        (num_envs, ring), length = self._began.shape, min(length, len(self))
        envs, oldest = random.integers(num_envs, size=count), self._readable - len(self)
        times = random.integers(oldest, self._readable - length + 1, size=count)
        began = self._began[envs, times % ring]
        first = np.where((began >= oldest) & (times - began < length), began, times - times % self._rollout)
        rows = torch.as_tensor(envs[:, None] * ring + (first[:, None] + np.arange(length)) % ring).flatten()
        steps = {name: each.flatten(0, 1).index_select(0, rows.to(each.device)) for name, each in self._steps.items()}
        return steps, self._memories[envs, first % ring // self._rollout]

    def _allocate(self, values: Mapping[str, Tensor], memory: Tensor) -> None:
        size = self._rollout * sum(each.nbytes for each in values.values())
        rollouts = max(min(int(self._most_bytes // size), self._most_rollouts), 1) + 1
        shape = len(memory), rollouts * self._rollout
        self._memories, self._began = memory.new_zeros(len(memory), rollouts, memory.shape[1]), np.zeros(shape, int)
        self._steps = {name: each.new_empty(*shape, *each.shape[1:]) for name, each in values.items()}
