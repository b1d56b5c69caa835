"""Whether a policy knows when it has finished."""

from collections.abc import Callable, Sequence

import numpy as np

from agents.evaluation.episodes import Decision, Episode
from envs.tasks.outcomes import Outcome

IN_TIME = 2.0  # s after a success


class DoneRecorder:
    """Pass it to `run_episodes` as `watch`, with envs that coast for IN_TIME."""

    def __init__(self, raised: Callable[[np.ndarray], np.ndarray]) -> None:
        """`raised` tells, after the agent has acted for some envs, which of them it holds done."""
        self._raised = raised
        self._rightly: dict[tuple[int, int], bool] = {}  # for each episode in which it was raised, when it first was

    def __call__(self, decision: Decision) -> None:
        for row in np.flatnonzero(self._raised(decision.envs)):
            self._rightly.setdefault((decision.envs[row], decision.numbers[row]), bool(decision.info["done"][row]))

    def metrics(self, episodes: Sequence[Episode]) -> dict[str, float | None]:
        rightly = [self._rightly.get((episode.env, episode.number)) for episode in episodes]
        successes = sum(episode.outcome == Outcome.SUCCESS for episode in episodes)
        return {
            "done_in_time": rightly.count(True) / successes if successes else None,
            "done_early": rightly.count(False) / len(episodes),
        }
