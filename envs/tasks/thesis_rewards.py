"""The thesis's rewards for reaching a prop, as printed in its equations 2.14 to 2.30. One for each decision."""

import math

import numpy as np

from envs.settings import EnvSettings
from envs.tasks.outcomes import MISS
from envs.tasks.referee import is_paid
from sim.kernel import Record, columns, kernel, part, record
from sim.physics.bodies import point_of
from sim.vectors import axes_of, dot, scale, sub, to_body, turn_towards, unit, vec

# Everything computed for one env at one decision.
TERMS = np.dtype(
    [(name, np.float64) for name in ("position_x", "position_y", "position_z", "rotation", "velocity", "yaw_rate")]
    + [("evaluation", np.float64)]  # 2.30, the mean of the six above, for comparing runs with different rewards
)

COMPLEX, POSITION, VELOCITY, NOANGVEL = range(4)
_FORMS = {"complex": COMPLEX, "position": POSITION, "velocity": VELOCITY, "noangvel": NOANGVEL}


class ThesisReward:
    terms = tuple(TERMS.fields or ())

    def __init__(self, settings: EnvSettings) -> None:
        reward = settings.reward
        derived = {
            # The powers in 2.14 and 2.18, as exponentials.
            "position_decay": np.log(reward.position_level) / reward.position_reach,
            "time_decay": 2 * math.log(reward.halfway_discount),
            "name": _FORMS[reward.name],
            "max_steps": settings.task.max_steps,
            "targets": [each.prop.target for each in settings.placed if each.name],
        }
        self._constants = record({**reward.plain(), **derived})

    def __call__(
        self, states: np.ndarray, poses: np.ndarray, progress: np.ndarray, stepped: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each env's reward, and the terms behind it as columns; zero unless it `stepped`."""
        rewards, terms = np.zeros(len(states)), np.zeros(len(states), TERMS)
        _pay(states, poses, progress, stepped, self._constants, rewards, terms)
        return rewards, columns(terms)


@kernel
def _pay(
    states: np.ndarray,
    poses: np.ndarray,
    progress: np.ndarray,
    stepped: np.ndarray,
    c: Record,
    rewards: np.ndarray,
    terms: np.ndarray,
) -> None:
    for i in range(len(states)):
        if not (stepped[i] and is_paid(progress[i])):
            continue
        _fill_terms(terms[i], states[i], poses[i, progress[i].prop], c.targets[progress[i].prop], c)
        elapsed = states[i].steps / c.max_steps
        if progress[i].outcome >= MISS:
            rewards[i] = c.fatal
        elif progress[i].scored:
            rewards[i] = _success(terms[i], elapsed, c)
        else:
            reward = _shaped(terms[i], c)
            discount = math.exp(c.time_decay * elapsed) if reward > 0 else 1.0  # 2.18
            rewards[i] = reward * discount + (c.contact if states[i].touching else 0.0)


@part
def _fill_terms(terms: Record, state: Record, pose: Record, target: np.ndarray, c: Record) -> None:
    prop_axes, to_target = axes_of(pose.axes), sub(point_of(pose, target), vec(state.position))
    x, y, z = to_body(prop_axes, to_target)
    terms.position_x = math.exp(c.position_decay[0] * abs(x))  # 2.14
    terms.position_y = math.exp(c.position_decay[1] * abs(y))
    terms.position_z = math.exp(c.position_decay[2] * abs(z))

    normal = scale(prop_axes[2], math.copysign(1.0, z))  # away from the vehicle's side
    turn = turn_towards(axes_of(state.axes), normal)
    terms.rotation = math.cos(turn)  # 2.15
    terms.velocity = dot(vec(state.velocity), unit(to_target)) / c.top_speed  # 2.16
    mismatch = _tanh(turn / math.pi) - _tanh(state.angular_velocity[1] / c.top_yaw_rate)
    terms.yaw_rate = math.cos(math.pi * mismatch / math.tanh(1.0))  # 2.17
    terms.evaluation = (_position_sum(terms) + terms.rotation + terms.velocity + terms.yaw_rate) / 6


@part
def _tanh(x: float) -> float:
    """Three times as fast as the library's."""
    return 1 - 2 / (math.exp(2 * x) + 1)


@part
def _position_sum(terms: Record) -> float:
    return terms.position_x + terms.position_y + terms.position_z


@part
def _shaped(terms: Record, c: Record) -> float:
    if c.name == POSITION:
        return (_position_sum(terms) + terms.rotation) / 4  # 2.25
    if c.name == VELOCITY:
        return (terms.velocity + terms.yaw_rate) / 2  # 2.26
    w = c.weights
    yaw_weight = w.yaw_rate if c.name == COMPLEX else 0.0  # 2.29, else 2.27
    position = terms.position_z * (terms.position_x + terms.position_y)  # 2.28
    quality = w.velocity + yaw_weight * terms.yaw_rate + w.position * position + w.rotation * terms.rotation
    return (terms.velocity + c.bias) / (1 + c.bias) * quality / (w.velocity + yaw_weight + w.position + w.rotation)


@part
def _success(terms: Record, elapsed: float, c: Record) -> float:
    discount = 1 + (c.final_success_discount - 1) * elapsed  # 2.21
    quality = c.success.rotation * terms.rotation + c.success.position * _position_sum(terms) / 3  # 2.20
    return c.success.scale * discount * quality  # 2.19
