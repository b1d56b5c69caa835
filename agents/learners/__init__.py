"""The algorithms. Each trains the same `Network` behind the `Learner` interface."""

from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from gymnasium.vector import VectorEnv

from agents.evaluation.episodes import Episode


class Update(NamedTuple):
    decisions: int
    episodes: list[Episode]  # those that ended meanwhile
    scalars: dict[str, float]  # losses and the like
    milestone: bool = False  # it ends a phase of training, whose result is worth an evaluation


class Learner(Protocol):
    def update(self, learning_rate: float) -> Update:
        """Gather experience and improve the network that it was given, in place."""

    def evaluation_envs(self, episodes: int) -> AbstractContextManager[VectorEnv]:
        """Envs with perception and same-step autoreset. Flying `episodes` in them cuts no training episode short."""

    def state_dict(self) -> dict[str, Any]:
        """What resuming needs besides the network, as tensors and plain values."""

    def load_state_dict(self, state: dict[str, Any]) -> None: ...
