"""The gate task over any back end that knows the true state."""

from typing import Any, Protocol

import numpy as np

from envs.batch import Arrays, BatchEnv, Step, with_rows
from envs.rewards import TERMS, Rewards
from envs.settings import EnvSettings
from envs.task import verdicts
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

    def truth(self, mask: np.ndarray) -> dict[str, np.ndarray]:
        """Whatever else belongs in `info`, for the masked envs alone."""

    def close(self) -> None: ...


class GateEnv(BatchEnv):
    def __init__(self, backend: Backend, settings: EnvSettings) -> None:
        super().__init__(backend.num_envs, backend.image_size, settings.scene.decision_interval)
        self.backend, self._task = backend, settings.task
        self._rewards = Rewards(settings.reward, settings.task.max_steps, settings.scene.decision_interval)
        self._frames = np.empty(0, np.uint8)
        self._gate_rotation = np.empty((self.num_envs, 3))
        self._truth: Arrays = {}

    def close_extras(self, **kwargs: Any) -> None:
        self.backend.close()

    def _restart(self, mask: np.ndarray, seeds: np.ndarray) -> tuple[Arrays, Arrays]:
        self.backend.reset(mask, seeds)
        _note_gate_rotation(self.backend.state, mask, self._gate_rotation)
        outcome = verdicts(self.backend.state, self._task).outcome
        return self._observe(mask), self._info(mask, outcome, np.zeros((self.num_envs, len(TERMS.descr))))

    def _advance(self, actions: np.ndarray, running: np.ndarray) -> Step:
        self.backend.step(actions, running)
        outcome, succeeded, failed, timed_out = verdicts(self.backend.state, self._task)
        rewards, terms = self._rewards(self.backend.state, succeeded, failed)
        terms, resting = terms.view(np.float64).reshape(self.num_envs, -1), (~running).nonzero()
        rewards[resting] = terms[resting] = 0
        ends = (succeeded | failed) & running, timed_out & running
        return self._observe(running), rewards, *ends, self._info(running, outcome, terms)

    def _observe(self, changed: np.ndarray) -> Arrays:
        sensors = self.backend.state["sensors"].copy()
        if self.image_size is None:
            return {"sensors": sensors}
        self._frames = with_rows(self._frames, changed, self.backend.render(changed))
        return {"image": self._frames, "sensors": sensors}

    def _info(self, changed: np.ndarray, outcome: np.ndarray, terms: np.ndarray) -> Arrays:
        state = self.backend.state
        for name, new in self.backend.truth(changed).items():
            self._truth[name] = with_rows(self._truth.get(name, new), changed, new)
        position, velocity, gate_position = _vectors(state)
        return {
            "outcome": outcome,
            "collided": state["collided"].copy(),
            "position": position,
            "velocity": velocity,
            "gate_position": gate_position,
            "gate_rotation": self._gate_rotation.copy(),
            "reward_terms": terms,
            **self._truth,
        }


@kernel
def _vectors(states: np.ndarray) -> np.ndarray:
    """Numpy is five times slower at copying short fields."""
    vectors = np.empty((3, len(states), 3))
    for i in range(len(states)):
        for k in range(3):
            vectors[0, i, k], vectors[1, i, k] = states[i].position[k], states[i].velocity[k]
            vectors[2, i, k] = states[i].gate_centre[k]
    return vectors


@kernel
def _note_gate_rotation(states: np.ndarray, mask: np.ndarray, angles: np.ndarray) -> None:
    for i in range(len(states)):
        if mask[i]:
            put(angles[i], to_euler(axes_of(states[i].gate_axes)))
