"""Every use of RLlib's private names. It has no public way to do any of these."""

import time
from collections.abc import Callable
from typing import Any

import ray
from ray.rllib.algorithms.appo import APPO
from ray.rllib.core.learner.learner import Learner


class WatchedAppo(APPO):
    """Tells which workers have reported, so that a hung one can be found and replaced."""

    heard_from: set[int]

    def restart_worker(self, worker: int) -> None:
        assert self.env_runner_group is not None
        ray.kill(self.env_runner_group._worker_manager.actors()[worker], no_restart=False)

    def _sample_and_get_connector_states(self) -> Any:
        if not self.env_runner_group.num_healthy_remote_workers():  # type: ignore[union-attr]
            time.sleep(0.1)  # RLlib would fall back on envs in this process, and it has none
            return [], [], [], set()
        arrived = super()._sample_and_get_connector_states()
        self.heard_from |= arrived[-1]
        return arrived

    def _setup_logdir(self) -> None:
        """The run has its own folder; RLlib would make another under the user's home."""


def catch_thread_errors(learner: Learner, report: Callable[[Exception], None]) -> None:
    """An exception would end the learner's thread, and the run would wait for it for ever."""
    thread = learner._learner_thread  # type: ignore[attr-defined]
    learn = thread._update_method

    def guarded(**kwargs: Any) -> None:
        try:
            learn(**kwargs)
        except Exception as error:
            report(error)

    thread._update_method = guarded
