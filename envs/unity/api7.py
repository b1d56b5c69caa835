"""The public TRANSDEC scene as a batch of envs. It reports no true state, and runs its own episodes and reward."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from envs.batch import Arrays, BatchEnv, Step
from envs.settings import EnvSettings, UnityBackend
from envs.tasks.outcomes import OUTCOME, Outcome
from envs.unity.api7_player import Api7Player, Report
from envs.unity.api7_results import Ending, OutcomeLog
from envs.unity.api7_sensors import at_rest, in_motion
from envs.unity.frames import Camera
from envs.unity.player import NAVIGATION, close_all


class _Session:
    """One player's episodes. Each exchange is split in two, so that a batch's players can work side by side."""

    def __init__(self, player: Api7Player, settings: EnvSettings, image_size: tuple[int, int] | None) -> None:
        self.player, self.outcome_log, self._settings = player, OutcomeLog(player), settings
        self._camera = Camera(player, image_size) if image_size else None
        self.observation: Arrays = {}
        self.outcome = Outcome.RUNNING
        self._opening: Report | None = None  # of the episode that the scene has already begun
        self._steps = 0

    def request_start(self) -> None:
        if self._opening is None:
            self.player.restart(NAVIGATION)

    def start(self) -> None:
        report, self._opening = self._opening, None
        if report is None:
            report = self.player.report()
            if report.done and not report.timed_out:
                self.outcome_log.note_unseen_end()
        self._steps, self.outcome = 0, Outcome.RUNNING
        self._observe(report, at_rest(report))

    def advance(self) -> float:
        """Take the answer to an action, and return the reward."""
        report = self.player.report()
        self._steps += self._settings.scene.decision_steps
        if report.done:  # the scene has reset itself, so this episode's last observation has to stand as its final one
            self._opening = report
        else:
            self._observe(report, in_motion(self._latest, report, self._settings))
        if report.done and not report.timed_out:
            self.outcome = Outcome.UNKNOWN
            self.outcome_log.note_end()
        elif report.done or self._steps >= self._settings.task.max_steps:
            self.outcome = Outcome.TIMEOUT
            self.outcome_log.note_timeout()
        return report.reward

    def _observe(self, report: Report, sensors: np.ndarray) -> None:
        self._latest, self.observation = report, {"sensors": sensors}
        if self._camera:
            self.observation["image"] = self._camera.frame(report.picture)
            self._camera.watch(self.observation["image"], sensors)


class Api7Env(BatchEnv):
    """Every end but a time-out has the outcome `unknown`, until `settle_outcomes` tells. Seeds do nothing."""

    _sessions: Sequence[_Session] = ()

    def __init__(self, settings: EnvSettings, num_envs: int, image_size: Sequence[int] | None) -> None:
        super().__init__(num_envs, image_size, settings)
        self.metadata["late_outcomes"] = True
        self._settings = settings
        self._launch()

    def forget_outcomes(self) -> None:
        """Start builds afresh if they have a past, in which one row too many would leave every outcome unknown."""
        if any(session.player.process and session.outcome_log.endings for session in self._sessions):
            self._quit()

    def settle_outcomes(self) -> list[list[Ending]]:
        """Make the players quit, and return how each env's episodes ended, in order. A full reset starts new ones."""
        for session in self._sessions:
            session.player.dismiss()
        endings = [session.outcome_log.settle() for session in self._sessions]
        self._quit()
        return endings

    def close_extras(self, **kwargs: Any) -> None:
        self._quit()

    def _launch(self) -> None:
        assert isinstance(self._settings.backend, UnityBackend)
        players = Api7Player.launch(self._settings.backend, self.num_envs)
        self._sessions = [_Session(player, self._settings, self.image_size) for player in players]

    def _quit(self) -> None:
        sessions, self._sessions, self._seeds = self._sessions, (), None  # with no seeds, only a full reset is accepted
        close_all([session.player for session in sessions])

    def _restart(self, mask: np.ndarray, seeds: np.ndarray) -> tuple[Arrays, Arrays]:
        if not self._sessions:
            self._launch()
        chosen = np.flatnonzero(mask).tolist()
        for i in chosen:
            self._sessions[i].request_start()
        for i in chosen:
            self._sessions[i].start()
        return self._observation(), self._info()

    def _advance(self, actions: np.ndarray, running: np.ndarray) -> Step:
        chosen, rewards = np.flatnonzero(running).tolist(), np.zeros(self.num_envs)
        for i in chosen:
            self._sessions[i].player.act(actions[i])
        rewards[chosen] = [self._sessions[i].advance() for i in chosen]
        info = self._info()
        terminated, truncated = (running & (info["outcome"] == end.value) for end in (Outcome.UNKNOWN, Outcome.TIMEOUT))
        return self._observation(), rewards, terminated, truncated, info

    def _observation(self) -> Arrays:
        return {
            key: np.stack([session.observation[key] for session in self._sessions])
            for key in self._sessions[0].observation
        }

    def _info(self) -> Arrays:
        return {"outcome": np.array([session.outcome.value for session in self._sessions], OUTCOME)}
