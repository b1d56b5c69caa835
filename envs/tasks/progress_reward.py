"""`reward=pass`: progress is the fall of the stage's potential, so no detour pays, and lingering costs."""

import math

import numpy as np

from envs.settings import EnvSettings
from envs.tasks.outcomes import MISS
from envs.tasks.referee import is_paid
from sim.kernel import Record, columns, kernel, part, record
from sim.vectors import axes_of, to_body, turn_towards, vec

# What a decision is paid. They add up to its reward.
TERMS = np.dtype(
    [
        (name, np.float64)
        for name in (
            "closing",
            "levelling",
            "lining_up",
            "holding",
            "looking_away",
            "action_change",
            "decision",
            "contact",
            "outcome",
        )
    ]
)
SOFT_HEIGHT = 0.2  # m from the goal's height within which the reward for levelling tapers off
SOFT_DISTANCE = 0.1  # m from the goal within which that for closing does


class ProgressReward:
    terms = tuple(TERMS.fields or ())

    def __init__(self, settings: EnvSettings) -> None:
        reward = settings.reward
        assert reward.passage
        paid = {"contact": reward.contact, "fatal": reward.fatal, "interval": settings.scene.decision_interval}
        self._constants = record({**reward.passage.model_dump(), **paid})

    def __call__(
        self, states: np.ndarray, poses: np.ndarray, progress: np.ndarray, stepped: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each env's reward, and the terms behind it as columns; zero unless it `stepped`."""
        terms = np.zeros(len(states), TERMS)
        _pay(states, poses, progress, stepped, self._constants, terms)
        return columns(terms).sum(1), columns(terms)


@kernel
def _pay(
    states: np.ndarray, poses: np.ndarray, progress: np.ndarray, stepped: np.ndarray, c: Record, terms: np.ndarray
) -> None:
    for i in range(len(states)):
        if not (stepped[i] and is_paid(progress[i])):
            continue
        if progress[i].outcome >= MISS:
            terms[i].outcome = c.fatal
        elif progress[i].scored:
            terms[i].outcome = c.success
        else:
            _shape(terms[i], states[i], poses[i, progress[i].prop], progress[i], c)
            for k in range(4):  # an episode begins from rest
                terms[i].action_change -= c.action_change * abs(progress[i].action[k] - progress[i].last_action[k]) / 4
        progress[i].last_action[:] = progress[i].action


@part
def _shape(terms: Record, state: Record, pose: Record, potential: Record, c: Record) -> None:
    aside, above, ahead = to_body(axes_of(pose.axes), vec(potential.lowest))
    right, up, forward = to_body(axes_of(pose.axes), vec(state.velocity))
    distance = max(math.sqrt(aside * aside + ahead * ahead), SOFT_DISTANCE)
    terms.closing = c.closing * c.interval * (aside * right + ahead * forward) / distance
    terms.levelling = c.levelling * c.interval * up * above / math.sqrt(above * above + SOFT_HEIGHT**2)
    swing = np.sign(aside) * potential.onwards * (ahead * right - aside * forward) / distance**2
    terms.lining_up = c.lining_up * c.interval * swing
    terms.holding = c.holding * potential.gain
    terms.looking_away = -c.looking_away * abs(math.sin(turn_towards(axes_of(state.axes), vec(potential.look)) / 2))
    terms.decision, terms.contact = -c.decision, c.contact if state.touching else 0.0
