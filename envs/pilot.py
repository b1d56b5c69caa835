"""A scripted pilot that knows the truth: the yardstick for policies, and a source of flights for data sets.

It flies to the stage's goal, with speeds and gains that follow from how the vehicle handles. Level vectors are complex
numbers z + ix here: an angle is a yaw, and dividing by a direction turns a vector into that direction's frame.
"""

import numpy as np

from configs.schema import InputError
from envs.batch import Arrays
from envs.tasks.referee import GOAL
from sim.kernel import named
from sim.physics.handling import HANDLING
from sim.sensors.inertial import INERTIAL

# Each of these is divided by the vehicle's reaction time, though by no less than QUICKEST.
CRUISE = 0.25  # m, for the top speed over the ground
TURN = 0.3  # rad, for the top yaw rate
POSITION_GAIN, VELOCITY_GAIN, YAW_GAIN = 0.35, 0.5, 0.5
QUICKEST = 0.2  # s

EFFORT = 0.9  # the most thrust that it plans to spend on drag
FUNNEL = 0.3  # m off the line that are allowed for each metre further from the entry
PAUSE = 0.4  # m before the entry at which it waits to be just lined up
LOOK_BEYOND = 1.0  # m behind the goal that it faces, which brings its heading round to the way through


def pilot(observation: Arrays, info: Arrays) -> np.ndarray:
    """Actions for one env or a batch: line up before the goal, facing it, and go on as far as it says."""
    if "goal" not in info:
        raise InputError("the pilot needs the true state, which this back end does not report")
    goal, handling = named(info["goal"], GOAL), named(info["handling"], HANDLING)
    to_goal, direction = goal["position"] - info["position"], _level(goal["direction"])
    direction = direction / np.maximum(np.abs(direction), 1e-6)
    offset, rise = _level(to_goal) / direction, to_goal[..., 1]
    gain = POSITION_GAIN * _pace(handling)
    wanted = gain * (offset - _distance_to_keep(goal, offset, rise)) * direction
    return steer(observation, info, wanted, gain * rise, np.angle((offset + LOOK_BEYOND) * direction))


def steer(observation: Arrays, info: Arrays, level: np.ndarray, climb: np.ndarray, heading: np.ndarray) -> np.ndarray:
    """The actions that bring the vehicle to this velocity over the ground, as far as is safe, and to this heading."""
    handling, nose = named(info["handling"], HANDLING), np.exp(1j * np.radians(info["rotation"][..., 1]))
    current, pace = info.get("current", np.zeros(3)), _pace(handling)
    level = _attainable(level, _level(current), handling)
    wanted = np.stack([level.imag, np.clip(climb, -CRUISE * pace / 2, CRUISE * pace / 2), level.real], -1)
    flow, error = in_hull(wanted - current, nose), in_hull(wanted - info["velocity"], nose)
    drag = flow * (handling["linear_drag"] + handling["quadratic_drag"] * np.abs(flow))
    right, up, forward = np.moveaxis(drag + VELOCITY_GAIN * pace[..., None] * error / handling["acceleration"], -1, 0)
    excess = np.maximum(np.maximum(np.abs(right), np.abs(forward)), 1)

    coasting = INERTIAL.read(observation["sensors"], "yaw_rate") * handling["yaw_lag"]
    turn = np.clip(YAW_GAIN * (np.angle(np.exp(1j * heading) / nose) - coasting), -TURN, TURN) * pace
    actions = forward / excess, right / excess, up - handling["buoyancy"], turn / handling["yaw_rate"]
    return np.stack(actions, -1).clip(-1, 1).astype(np.float32)


def _distance_to_keep(goal: np.ndarray, offset: np.ndarray, rise: np.ndarray) -> np.ndarray:
    """The further it is off the line, the further from the goal it stays. Past the entry, there is only the way on."""
    off, room = np.abs(np.stack([offset.imag, rise], -1)), goal["room"]
    doubt = np.clip(2 * (off / room).max(-1) - 1, 0, 1)
    waiting = np.minimum(goal["entry"] + PAUSE + (off - room).max(-1).clip(0) / FUNNEL, goal["standoff"])
    entered = (offset.real < goal["entry"]) & (off < 2 * room).all(-1)
    return goal["stop"] + np.where(entered, 0, doubt) * (waiting - goal["stop"])


def _attainable(wanted: np.ndarray, current: np.ndarray, handling: np.ndarray) -> np.ndarray:
    """The level velocity, slowed to the cruising speed and to what the thrusters can keep up against the current."""
    linear, quadratic = handling["linear_drag"][..., ::2], handling["quadratic_drag"][..., ::2]
    through_water = (2 * EFFORT / np.maximum(linear + np.sqrt(linear**2 + 4 * quadratic * EFFORT), 1e-6)).min(-1)
    speed = np.maximum(np.abs(wanted), 1e-9)
    drift = current * np.conj(wanted) / speed
    most = drift.real + np.sqrt(np.maximum(through_water**2 - drift.imag**2, 0))
    return wanted * np.minimum(np.clip(most, through_water / 4, CRUISE * _pace(handling)) / speed, 1)


def _pace(handling: np.ndarray) -> np.ndarray:
    return 1 / np.maximum(handling["reaction"], QUICKEST)


def _level(vectors: np.ndarray) -> np.ndarray:
    return vectors[..., 2] + 1j * vectors[..., 0]


def in_hull(vectors: np.ndarray, nose: np.ndarray) -> np.ndarray:
    level = _level(vectors) / nose
    return np.stack([level.imag, vectors[..., 1], level.real], -1)
