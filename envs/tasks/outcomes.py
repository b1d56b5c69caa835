"""How an episode ends."""

from enum import StrEnum

import numpy as np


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

# In kernels, an outcome is its index in NAMES. From SUCCESS on they terminate, and from MISS on they are failures.
RUNNING, TIMEOUT, SUCCESS, MISS, EMERGENCE = range(5)
NAMES = np.array([Outcome.RUNNING, Outcome.TIMEOUT, Outcome.SUCCESS, Outcome.MISS, Outcome.EMERGENCE], OUTCOME)
