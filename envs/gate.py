"""The gate task over any back end that knows the true state."""

from typing import Any, Protocol

import numpy as np

from envs.batch import Arrays, BatchEnv, Step, with_rows
from envs.rewards import TERMS, Rewards
from envs.settings import EnvSettings
from envs.task import Outcome, outcomes
from sim.kernel import kernel
from sim.vectors import axes_of, put, to_euler


class Backend(Protocol):
    """A batch of scenes. Every `mask` picks the envs to act on, and the others stay as they are."""

    num_envs: int
    image_size: tuple[int, int] | None
    state: np.ndarray  # (num_envs,) sim.state.STATE

    def reset(self, mask: np.ndarray, seeds: np.ndarray) -> None: ...

    def step(self, actions: np.ndarray, mask: np.ndarray) -> None: ...

    def render(self, mask: np.ndarray) -> np.ndarray:
        """The masked envs' frames alone."""

    def truth(self) -> dict[str, np.ndarray]:
        """Whatever else belongs in `info`."""

    def close(self) -> None: ...


class GateEnv(BatchEnv):
    def __init__(self, backend: Backend, settings: EnvSettings) -> None:
        super().__init__(backend.num_envs, backend.image_size, settings.scene.decision_interval)
        self.backend, self._task = backend, settings.task
        self._rewards = Rewards(settings.reward, settings.task.max_steps, settings.scene.decision_interval)
        self._frames = np.empty(0, np.uint8)

    def close_extras(self, **kwargs: Any) -> None:
        self.backend.close()

    def _restart(self, mask: np.ndarray, seeds: np.ndarray) -> tuple[Arrays, Arrays]:
        self.backend.reset(mask, seeds)
        return self._observe(mask), self._info(outcomes(self.backend.state, self._task), np.zeros(self.num_envs, TERMS))

    def _advance(self, actions: np.ndarray, running: np.ndarray) -> Step:
        self.backend.step(actions, running)
        outcome = outcomes(self.backend.state, self._task)
        succeeded, truncated = outcome == Outcome.SUCCESS.value, outcome == Outcome.TIMEOUT.value
        terminated = (outcome != Outcome.RUNNING.value) & ~truncated
        rewards, terms = self._rewards(self.backend.state, succeeded, terminated & ~succeeded)
        rewards[~running], terms[~running] = 0, 0
        return self._observe(running), rewards, terminated & running, truncated & running, self._info(outcome, terms)

    def _observe(self, changed: np.ndarray) -> Arrays:
        sensors = self.backend.state["sensors"].copy()
        if self.image_size is None:
            return {"sensors": sensors}
        self._frames = with_rows(self._frames, changed, self.backend.render(changed))
        return {"image": self._frames, "sensors": sensors}

    def _info(self, outcome: np.ndarray, terms: np.ndarray) -> Arrays:
        state, gate_rotation = self.backend.state, np.empty((self.num_envs, 3))
        _gate_rotation(state, gate_rotation)
        return {
            "outcome": outcome,
            "collided": state["collided"].copy(),
            "position": state["position"].copy(),
            "velocity": state["velocity"].copy(),
            "gate_position": state["gate_centre"].copy(),
            "gate_rotation": gate_rotation,
            "reward_terms": terms.view(np.float64).reshape(self.num_envs, -1),
            **self.backend.truth(),
        }


@kernel
def _gate_rotation(states: np.ndarray, angles: np.ndarray) -> None:
    for i in range(len(states)):
        put(angles[i], to_euler(axes_of(states[i].gate_axes)))
