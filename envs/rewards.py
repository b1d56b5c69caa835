"""The thesis's rewards, as printed in its equations 2.14 to 2.30, and ours for passing. One for each decision."""

import math

import numpy as np

from envs.settings import Reward
from sim.kernel import Record, kernel, part, record
from sim.vectors import Vec, add, axes_of, dot, scale, sub, to_body, to_world, unit, vec

# Everything computed for one env at one decision.
TERMS = np.dtype(
    [(name, np.float64) for name in ("position_x", "position_y", "position_z", "rotation", "velocity", "yaw_rate")]
    + [("evaluation", np.float64)]  # 2.30, the mean of the six above, for comparing runs with different rewards
)

SOFT_HEIGHT = 0.2  # m from the goal's height within which the reward for levelling tapers off

COMPLEX, POSITION, VELOCITY, NOANGVEL = range(4)
_FORMS = {"complex": COMPLEX, "position": POSITION, "velocity": VELOCITY, "noangvel": NOANGVEL}


class Rewards:
    def __init__(self, reward: Reward, max_steps: int, decision_interval: float) -> None:
        decays = {  # the powers in 2.14 and 2.18, as exponentials
            "position_decay": np.log(reward.position_level) / reward.position_reach,
            "time_decay": 2 * math.log(reward.halfway_discount),
        }
        form = _FORMS.get(reward.name, -1)
        self._constants = record({**reward.plain(), **decays, "name": form, "max_steps": max_steps})
        self._passage = reward.passage and record({**reward.passage.plain(), "interval": decision_interval})

    def __call__(self, states: np.ndarray, succeeded: np.ndarray, failed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each env's reward, and the TERMS behind it."""
        rewards, terms = np.empty(len(states)), np.empty(len(states), TERMS)
        _reward(states, succeeded, failed, self._constants, self._passage, rewards, terms)
        return rewards, terms


@kernel
def _reward(
    states: np.ndarray,
    succeeded: np.ndarray,
    failed: np.ndarray,
    c: Record,
    passage: Record,
    rewards: np.ndarray,
    terms: np.ndarray,
) -> None:
    for i in range(len(states)):
        _fill_terms(terms[i], states[i], c)
        progress = states[i].steps / c.max_steps
        contact = c.contact if states[i].touching else 0.0
        if failed[i]:
            rewards[i] = c.fatal
        elif passage is not None:
            rewards[i] = passage.success if succeeded[i] else _passing(states[i], passage) + contact
        elif succeeded[i]:
            rewards[i] = _success(terms[i], progress, c)
        else:
            reward = _shaped(terms[i], c)
            discount = math.exp(c.time_decay * progress) if reward > 0 else 1.0  # 2.18
            rewards[i] = reward * discount + contact


@part
def _fill_terms(terms: Record, state: Record, c: Record) -> None:
    gate_axes, to_target = axes_of(state.gate_axes), sub(vec(state.gate_centre), vec(state.position))
    x, y, z = to_body(gate_axes, to_target)
    terms.position_x = math.exp(c.position_decay[0] * abs(x))  # 2.14
    terms.position_y = math.exp(c.position_decay[1] * abs(y))
    terms.position_z = math.exp(c.position_decay[2] * abs(z))

    normal = scale(gate_axes[2], math.copysign(1.0, z))  # away from the vehicle's side
    turn = _turn(state, normal)
    terms.rotation = math.cos(turn)  # 2.15
    terms.velocity = dot(vec(state.velocity), unit(to_target)) / c.top_speed  # 2.16
    mismatch = _tanh(turn / math.pi) - _tanh(state.spin[1] / c.top_yaw_rate)
    terms.yaw_rate = math.cos(math.pi * mismatch / math.tanh(1.0))  # 2.17
    terms.evaluation = (_position_sum(terms) + terms.rotation + terms.velocity + terms.yaw_rate) / 6


@part
def _turn(state: Record, towards: Vec) -> float:
    """The yaw, in radians, that would face the vehicle along `towards`; positive to the right."""
    x, _, z = axes_of(state.axes)[2]
    return math.atan2(towards[0] * z - towards[2] * x, towards[0] * x + towards[2] * z)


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
def _success(terms: Record, progress: float, c: Record) -> float:
    discount = 1 + (c.final_success_discount - 1) * progress  # 2.21
    quality = c.success.rotation * terms.rotation + c.success.position * _position_sum(terms) / 3  # 2.20
    return c.success.scale * discount * quality  # 2.19


@part
def _passing(state: Record, c: Record) -> float:
    """Progress is the fall of a potential, so no detour pays; lingering costs."""
    gate_axes, to_target = axes_of(state.gate_axes), sub(vec(state.gate_centre), vec(state.position))
    onwards = -state.side if state.side else math.copysign(1.0, dot(to_target, gate_axes[2]))
    to_goal = add(to_target, to_world(gate_axes, (0.0, -c.below, onwards * c.behind)))
    aside, above, ahead = to_body(gate_axes, to_goal)
    right, up, forward = to_body(gate_axes, vec(state.velocity))
    distance = max(math.sqrt(aside * aside + ahead * ahead), 0.1)
    closing = (aside * right + ahead * forward) / distance
    levelling = up * above / math.sqrt(above * above + SOFT_HEIGHT**2)
    lining_up = np.sign(aside) * onwards * (ahead * right - aside * forward) / distance**2
    progress = (c.closing * closing + c.levelling * levelling + c.lining_up * lining_up) * c.interval
    return progress - c.looking_away * abs(math.sin(_turn(state, to_goal) / 2)) - c.decision
