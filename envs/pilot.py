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
CRUISE = 0.36  # m, for the top speed over the ground
CLIMB = 0.15  # m, for that up or down
TURN = 0.3  # rad, for the top yaw rate
POSITION_GAIN, VELOCITY_GAIN, YAW_GAIN = 0.4, 0.5, 0.5
QUICKEST = 0.2  # s

# A camera tells where an opening is far better than which way it faces, and a thin gate can be passed at a slant. So
# the line that it flies in on follows the nose by this share, up to this angle from the goal's direction.
SLANT, MOST_SLANT = 0.7, np.radians(25)
FUNNEL = 0.4  # m off the line that are allowed for each metre further out
LOOK_BEYOND = 1.0  # m behind the goal that it faces, which keeps its heading steady as it goes through
HEADWAY = 0.3  # the share of its steady speed that it makes good against any current
SWAY = 0.7  # the share of the level thrust on which sway has the first call


def pilot(observation: Arrays, info: Arrays) -> np.ndarray:
    """Actions for one env or a batch: line up before the goal, facing it, and go on as far as it says."""
    if "goal" not in info:
        raise InputError("the pilot needs the true state, which this back end does not report")
    goal, handling = named(info["goal"], GOAL), named(info["handling"], HANDLING)
    to_goal, direction = goal["position"] - info["position"], np.exp(1j * np.angle(_level(goal["direction"])))
    line = direction * np.exp(1j * np.clip(SLANT * np.angle(nose_of(info) / direction), -MOST_SLANT, MOST_SLANT))
    offset, rise = _level(to_goal) / line, to_goal[..., 1]
    gain = POSITION_GAIN * _pace(handling)
    ahead = np.minimum(gain * (offset.real - _distance_to_keep(goal, offset, rise)), _cruise(info))
    wanted = (ahead + 1j * gain * offset.imag) * line
    return steer(observation, info, wanted, gain * rise, np.angle((offset + LOOK_BEYOND) * line))


def steer(observation: Arrays, info: Arrays, level: np.ndarray, climb: np.ndarray, heading: np.ndarray) -> np.ndarray:
    """The actions that bring the vehicle to this velocity over the ground, as far as is safe, and to this heading."""
    handling, nose = named(info["handling"], HANDLING), nose_of(info)
    current, pace = info.get("current", np.zeros(3)), _pace(handling)
    level = level / np.maximum(np.abs(level) / _cruise(info), 1)
    wanted = np.stack([level.imag, np.clip(climb, -CLIMB * pace, CLIMB * pace), level.real], -1)
    flow, error = in_hull(wanted - current, nose), in_hull(wanted - info["velocity"], nose)
    drag = flow * (handling["linear_drag"] + handling["quadratic_drag"] * np.abs(flow))
    right, up, forward = np.moveaxis(drag + VELOCITY_GAIN * pace[..., None] * error / handling["acceleration"], -1, 0)
    left_over = 1 - handling["coupling"] * np.minimum(np.abs(right), SWAY)
    forward = np.clip(forward, -left_over, left_over)

    coasting = INERTIAL.read(observation["sensors"], "yaw_rate") * handling["yaw_lag"]
    turn = np.clip(YAW_GAIN * (np.angle(np.exp(1j * heading) / nose) - coasting), -TURN, TURN) * pace
    actions = forward, right, up - handling["buoyancy"], turn / handling["yaw_rate"]
    return np.stack(actions, -1).clip(-1, 1).astype(np.float32)


def nose_of(info: Arrays) -> np.ndarray:
    return np.exp(1j * np.radians(info["rotation"][..., 1]))


def _distance_to_keep(goal: np.ndarray, offset: np.ndarray, rise: np.ndarray) -> np.ndarray:
    """The further it is off the line, the further from the goal it stays, but it does not hesitate in the entry."""
    off, room = np.abs(np.stack([offset.imag, rise], -1)), goal["room"]
    outside = (off - room).max(-1).clip(0)
    waiting = np.minimum(np.maximum(goal["entry"], goal["standoff"] / 2) + outside / FUNNEL, goal["standoff"])
    doubt = np.clip(2 * (off / room).max(-1) - 1.5, 0, 1) * ((offset.real > goal["entry"]) | (off > 2 * room).any(-1))
    return goal["stop"] + doubt * (waiting - goal["stop"])


def _cruise(info: Arrays) -> np.ndarray:
    """The top speed over the ground. What tips a hull over is its speed through the water, so a head current counts."""
    handling = named(info["handling"], HANDLING)
    against = (-_level(info.get("current", np.zeros(3))) / nose_of(info)).real.clip(0)
    steady = np.maximum(handling["steady_speed"] - against, HEADWAY * handling["steady_speed"])
    return np.minimum(CRUISE * _pace(handling), steady)


def _pace(handling: np.ndarray) -> np.ndarray:
    return 1 / np.maximum(handling["reaction"], QUICKEST)


def _level(vectors: np.ndarray) -> np.ndarray:
    return vectors[..., 2] + 1j * vectors[..., 0]


def in_hull(vectors: np.ndarray, nose: np.ndarray) -> np.ndarray:
    level = _level(vectors) / nose
    return np.stack([level.imag, vectors[..., 1], level.real], -1)
