"""The inertial unit and the depth gauge, which every vehicle has: the observation's `sensors`."""

import math
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat

from configs.schema import Settings
from sim.kernel import Record, part
from sim.random import normal
from sim.sensors.fields import Field, Fields
from sim.vectors import Vec, axes_of, clamp, put, to_body, to_euler, vec, wrap

GRAVITY = 9.81
INERTIAL = Fields(
    (
        *(Field(f"acceleration_{axis}", "m/s^2", -1000, 1000, scale=2, clip=5) for axis in ("right", "up", "forward")),
        *(Field(f"{axis}_rate", "rad/s", -1000, 1000, clip=5) for axis in ("pitch", "yaw", "roll")),
        Field("pitch", "degrees", -180, 180, scale=30),
        Field("yaw", "degrees", -180, 180, scale=180 / math.pi, periodic=True),
        Field("roll", "degrees", -180, 180, scale=30),
        Field("depth", "m", 0, 1000, centre=1.5),
    )
)
ACCELERATION = "acceleration_right", "acceleration_up", "acceleration_forward"
ATTITUDE_AND_DEPTH = "pitch", "yaw", "roll", "depth"
_ACCELERATION, _RATES, _PITCH, _YAW, _ROLL, _DEPTH = map(
    INERTIAL.column, ("acceleration_right", "pitch_rate", "pitch", "yaw", "roll", "depth")
)


class InertialErrors(Settings):
    """Standard deviations, in the readings' units."""

    acceleration: NonNegativeFloat
    spin: NonNegativeFloat
    angle: NonNegativeFloat
    depth: NonNegativeFloat

    def array(self) -> np.ndarray:
        by_unit = {"m/s^2": self.acceleration, "rad/s": self.spin, "degrees": self.angle, "m": self.depth}
        return np.array([by_unit[field.unit] for field in INERTIAL])


def reading(acceleration: Any, rates: Any, rotation: Any, depth: float) -> np.ndarray:
    """From three triples, in the body frame and in the order of the fields."""
    sensors = np.empty(len(INERTIAL), np.float32)
    _fill(sensors, acceleration, rates, rotation, depth)
    return sensors


@part
def sense(state: Record, acceleration: Vec, surface: float) -> None:
    """Fill in `state.rotation` and the true `state.sensors`, given the acceleration in the body frame."""
    axes = axes_of(state.axes)
    rotation, rates = to_euler(axes), to_body(axes, vec(state.angular_velocity))
    put(state.rotation, rotation)
    _fill(state.sensors, acceleration, rates, rotation, max(surface - state.position[1], 0.0))


@part
def _fill(sensors: np.ndarray, acceleration: Vec, rates: Vec, rotation: Vec, depth: float) -> None:
    for k in range(3):
        sensors[_ACCELERATION + k], sensors[_RATES + k] = acceleration[k], rates[k]
    sensors[_PITCH], sensors[_YAW], sensors[_ROLL] = rotation
    sensors[_DEPTH] = depth


@part
def add_attitude_error(bias: np.ndarray, pitch: float, roll: float) -> None:
    """Add an error of the attitude estimate, in degrees. Gravity is then taken out of the acceleration askew."""
    bias[_PITCH] += pitch
    bias[_ROLL] += roll
    bias[_ACCELERATION] -= GRAVITY * math.sin(math.radians(roll))
    bias[_ACCELERATION + 2] += GRAVITY * math.sin(math.radians(pitch))


@part
def add_errors(sensors: np.ndarray, bias: np.ndarray, noise: np.ndarray, drawn: Record) -> None:
    """Add errors to true readings, and keep them within their ranges."""
    for k in range(len(sensors)):
        sensors[k] += bias[k] + noise[k] * normal(drawn)
    sensors[_PITCH] = clamp(sensors[_PITCH], -90.0, 90.0)
    sensors[_YAW], sensors[_ROLL] = wrap(sensors[_YAW]), wrap(sensors[_ROLL])
    sensors[_DEPTH] = max(sensors[_DEPTH], 0.0)
