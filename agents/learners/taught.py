"""`teacher=true`: imitate the teacher, and then improve on it with PPO."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from gymnasium.vector import VectorEnv
from torch import nn

from agents.learners import Learner, Update
from agents.learners.imitation import Imitation
from agents.learners.threads import one_thread
from agents.policy.network import Network
from agents.settings import TrainSettings

REHEARSAL = 0.25  # of an imitation update that follows each of PPO's, so that `done` keeps up with the memory it reads


class TaughtLearner:
    def __init__(self, network: Network, imitation: Imitation, reinforcement: Learner, settings: TrainSettings) -> None:
        assert settings.imitation
        self._network, self._imitation, self._reinforcement = network, imitation, reinforcement
        self._settings, self._algo, self._steps = settings.imitation, settings.algo, settings.steps
        self._decisions, self._reinforced, self._started = 0, 0, False

    def update(self, learning_rate: float) -> Update:
        """Each phase has a schedule of its own, in place of `learning_rate`."""
        if not self._started:
            self._imitation.start(resumed=self._decisions > 0)
            self._started = True
        imitating = self._decisions < self._imitation.budget
        self._reinforced = 0 if imitating else self._reinforced + 1
        update = self._imitation.update(self._decisions) if imitating else self._reinforce()
        self._decisions += update.decisions
        return update._replace(milestone=imitating and self._decisions >= self._imitation.budget)

    def _reinforce(self) -> Update:
        """The critic starts from nothing: it learns alone at first, and never changes the layers that it shares."""
        network, begun = self._network, self._imitation.budget
        learning_rate = self._algo.learning_rate_at((self._decisions - begun) / (self._steps - begun))
        warm = self._reinforced > self._settings.critic_updates
        with _frozen(*network.fusion.parameters(), *([] if warm else [*network.actor.parameters(), network.log_std])):
            update = self._reinforcement.update(learning_rate * (self._settings.reinforcement_rate if warm else 1))
        if warm:
            with one_thread():
                update.scalars.update(self._imitation.rehearse(1 - 1e-9, REHEARSAL))
        return update

    def evaluation_envs(self, episodes: int) -> AbstractContextManager[VectorEnv]:
        return self._reinforcement.evaluation_envs(episodes)

    def state_dict(self) -> dict[str, Any]:
        own = {"imitation": self._imitation.state_dict(), "decisions": self._decisions, "reinforced": self._reinforced}
        return {**self._reinforcement.state_dict(), **own}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._reinforcement.load_state_dict(state)
        self._imitation.load_state_dict(state["imitation"])
        self._decisions, self._reinforced = state["decisions"], state["reinforced"]


@contextmanager
def _frozen(*parameters: nn.Parameter) -> Iterator[None]:
    for each in parameters:
        each.requires_grad_(False)
    try:
        yield
    finally:
        for each in parameters:
            each.requires_grad_(True)
