"""How an episode ends."""

from enum import StrEnum

import numpy as np

from envs.settings import Task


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


def outcomes(states: np.ndarray, task: Task) -> np.ndarray:
    """Each env's outcome. When several apply within one decision, the scene's order decides: later lines win."""
    result = np.full(len(states), Outcome.RUNNING.value, OUTCOME)
    result[states["steps"] >= task.max_steps] = Outcome.TIMEOUT.value
    passing = task.name == "pass"
    result[states["beyond" if passing else "in_target_zone"]] = Outcome.SUCCESS.value
    result[states["strayed"] | states["collided"] if passing else states["in_miss_zone"]] = Outcome.MISS.value
    result[states["emerged"]] = Outcome.EMERGENCE.value
    return result
