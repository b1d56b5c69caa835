"""The forces on the Unity scene's vehicle, by the rule that Unity's physics uses."""

import math
from typing import NamedTuple

import numpy as np

from sim.kernel import part
from sim.physics.contact import Hull
from sim.vectors import Vec, add, scale, times, to_world
from sim.vehicles import Box


class BoxConstants(NamedTuple):
    inverse_mass: Vec
    inverse_inertia: Vec
    max_force: float
    max_yaw_torque: float
    levelling_torque: float
    surfaced_gravity: float
    drag: float
    angular_drag: float


def box_constants_of(box: Box) -> BoxConstants:
    squares = np.square(box.size)
    pitch, yaw, roll = (12 / (box.mass * (squares.sum() - squares))).tolist()
    inverse = 1 / box.mass
    return BoxConstants(
        (inverse, inverse, inverse),
        (pitch, yaw, roll),
        **box.model_dump(include=set(BoxConstants._fields)),
    )


@part
def pushed(hull: Hull, box: BoxConstants, thrust: Vec, yaw: float, submerged: bool, dt: float) -> Hull:
    """The velocities after one physics step of thrust, self-levelling and drag."""
    right, up, forward = hull.axes
    powered = 1.0 if submerged else 0.0
    acceleration = to_world(hull.axes, scale(times(thrust, box.inverse_mass), box.max_force * powered))
    acceleration = add(acceleration, (0.0, box.surfaced_gravity * (powered - 1.0), 0.0))
    sin_pitch, sin_roll = -forward[1], right[1] / max(math.sqrt(right[1] * right[1] + up[1] * up[1]), 1e-12)
    torque = -box.levelling_torque * sin_pitch, box.max_yaw_torque * yaw * powered, -box.levelling_torque * sin_roll
    angular_acceleration = to_world(hull.axes, times(torque, box.inverse_inertia))
    velocity = scale(add(hull.velocity, scale(acceleration, dt)), 1.0 - box.drag * dt)
    omega = scale(add(hull.angular_velocity, scale(angular_acceleration, dt)), 1.0 - box.angular_drag * dt)
    return Hull(hull.position, hull.axes, velocity, omega)
