"""How an episode ends."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from envs.settings import Task
from sim.kernel import kernel


class Outcome(StrEnum):
    """The values of `info["outcome"]`."""

    RUNNING = "running"
    SUCCESS = "success"
    EMERGENCE = "emergence"
    MISS = "miss"
    TIMEOUT = "timeout"
    UNKNOWN = "unknown"  # it ended, and the back end does not say how
    LOST = "lost"  # its worker died; it says nothing about the policy


OUTCOME = np.dtype(f"U{max(map(len, Outcome))}")

_RUNNING, _TIMEOUT, _SUCCESS, _MISS, _EMERGENCE = range(5)
_NAMES = np.array([Outcome.RUNNING, Outcome.TIMEOUT, Outcome.SUCCESS, Outcome.MISS, Outcome.EMERGENCE], OUTCOME)


class Verdicts(NamedTuple):
    """One entry for each env."""

    outcome: np.ndarray  # OUTCOME
    succeeded: np.ndarray
    failed: np.ndarray  # by a miss or an emergence
    timed_out: np.ndarray


def verdicts(states: np.ndarray, task: Task) -> Verdicts:
    codes = _judge(states, task.name == "pass", task.max_steps)
    return Verdicts(_NAMES.take(codes), codes == _SUCCESS, codes >= _MISS, codes == _TIMEOUT)


@kernel
def _judge(states: np.ndarray, passing: bool, max_steps: int) -> np.ndarray:
    """When several outcomes apply within one decision, the scene's order decides."""
    codes = np.full(len(states), _RUNNING)
    for i in range(len(states)):
        state = states[i]
        if state.emerged:
            codes[i] = _EMERGENCE
        elif state.strayed or state.collided if passing else state.in_miss_zone:
            codes[i] = _MISS
        elif state.beyond if passing else state.in_target_zone:
            codes[i] = _SUCCESS
        elif state.steps >= max_steps:
            codes[i] = _TIMEOUT
    return codes
