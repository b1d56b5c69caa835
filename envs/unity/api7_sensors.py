"""The twin's ten sensor readings, from what the API-7 scene sends in their place."""

import math

import numpy as np

from envs.unity.api7_player import Report
from sim.sensors.inertial import reading
from sim.vectors import from_euler
from sim.vehicles import Box
from sim.world import World


def at_rest(report: Report) -> np.ndarray:
    """An episode's first readings. The scene's own hold a spike, from the last episode's velocity dropping to zero."""
    return reading(np.zeros(3), np.zeros(3), report.rotation, report.depth)


def in_motion(before: Report, now: Report, world: World) -> np.ndarray:
    """The readings after the decision between two reports."""
    interval, steps, vehicle = world.scene.decision_interval, world.scene.decision_steps, world.vehicle
    assert isinstance(vehicle, Box)
    # The scene divides each change of velocity by the wall-clock time since its last report. We see that time, give
    # or take the jitter of encoding and delivery, as the gap between arrivals.
    elapsed = now.arrived - before.arrived
    reversal = 2 * vehicle.max_force / (vehicle.mass * vehicle.drag) if vehicle.drag else np.inf  # m/s, at top speed
    acceleration = (now.acceleration * elapsed).clip(-reversal, reversal) / interval
    # The turn gives the mean rate over the decision. The twin reports the last step's, half of the change further on.
    mean_rates = turn_between(before.rotation, now.rotation) / interval
    rates = mean_rates + now.angular_acceleration * elapsed * (steps - 1) / (2 * steps)
    return reading(acceleration, rates, now.rotation, now.depth)


def turn_between(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The rotation from one attitude (pitch, yaw, roll; degrees) to another, about the body's axes, in radians."""
    overlap = np.array(from_euler(*before.tolist())) @ np.array(from_euler(*after.tolist())).T
    sines = (overlap - overlap.T)[(2, 0, 1), (1, 2, 0)] / 2  # the axis, times the sine of the angle
    sine = math.hypot(*sines)
    return sines * (math.atan2(sine, (overlap.trace() - 1) / 2) / sine if sine else 1)
