"""A scripted pilot that knows where the gate is: the yardstick for policies, and a source of flights for data sets."""

import numpy as np

from configs.schema import InputError
from envs.batch import Arrays

STANDOFF = 2.0  # m from the gate at which it wants to be lined up; the triggers begin at about 1.6 m
CORRIDOR = 0.6  # m either side of the gate's axis that count as lined up
MOUTH = 1.0  # m from the gate's centre within which it no longer backs off
LOOKAHEAD = 0.35  # s of coasting allowed for
UPSTREAM = 3.0  # thrust against a current, per square of its speed in m/s
GAIN = 1.5  # thrust per metre of error
YAW_GAIN = 2.0  # torque per radian of error


def pilot(observation: Arrays, info: Arrays) -> np.ndarray:
    """Actions for one env or a batch: line up on the gate's axis, facing it, and go through."""
    if "gate_position" not in info:
        raise InputError("the pilot needs the gate's true pose, which this back end does not report")
    sensors = observation["sensors"]
    to_gate = info["gate_position"] - info["position"] - LOOKAHEAD * info["velocity"]
    gate_yaw, yaw = np.radians(info["gate_rotation"][..., 1]), np.radians(sensors[..., 7])

    # Horizontal vectors are complex numbers z + ix: an angle is a yaw, and dividing by a direction rotates into it.
    flat = to_gate[..., 2] + 1j * to_gate[..., 0]
    normal = np.exp(1j * gate_yaw)
    # In the gate's mouth, the way through is the way that it already faces.
    entering = (np.abs((flat / normal).real) < MOUTH) & (np.abs((flat / normal).imag) < MOUTH)
    normal = normal * np.where((np.where(entering, np.exp(1j * yaw), flat) / normal).real < 0, -1, 1)
    ahead, aside = np.where(entering, MOUTH, (flat / normal).real), (flat / normal).imag
    lined_up = (np.abs(aside) < CORRIDOR) & (np.abs(to_gate[..., 1]) < CORRIDOR) | entering
    wanted = GAIN * (np.where(lined_up, ahead, ahead - STANDOFF) + 1j * aside) * normal
    if "current" in info:
        current = info["current"][..., 2] + 1j * info["current"][..., 0]
        wanted = wanted - UPSTREAM * current * np.abs(current)
    wanted = wanted / np.exp(1j * yaw)
    wanted = wanted / np.maximum(np.abs(wanted), 1)

    turn = np.angle(np.where(lined_up, normal, flat) / np.exp(1j * (yaw + LOOKAHEAD * sensors[..., 4])))
    actions = np.stack([wanted.real, wanted.imag, GAIN * to_gate[..., 1], YAW_GAIN * turn], axis=-1)
    return actions.clip(-1, 1).astype(np.float32)
