"""The inner loop of a vehicle with thrusters, after ArduSub's Stabilize mode: it holds the hull level, turns it at the
rate asked for, and mixes that with the other three actions.

It knows the rated vehicle and its own estimate of the attitude, but nothing that was drawn for the episode.
"""

from sim.kernel import Record, part
from sim.vectors import Axes, Vec, add, axes_of, clamp, put, scale, times, turned_with, vec

WINDUP = 0.5  # the most that an error may add up to, in rad or rad s


@part
def steer(rov: Record, rated: Record, axes: Axes, omega: Vec, thrust: Vec, yaw: float) -> tuple[Vec, Vec]:
    """Move the thrusters on by one physics step, and return their force and torque in the body frame."""
    estimate = turned_with(axes, axes_of(rov.false_level))
    turning, pushing = _torque(rov, rated, estimate, omega, yaw), times(thrust, vec(rated.most_force))
    # As in ArduSub's vectored frames, the vertical and the horizontal demands are each scaled down as a whole.
    most_vertical = most_horizontal = 1.0
    for k in range(len(rated.mixer)):
        vertical, horizontal = _commands(rated.mixer[k], turning, pushing)
        most_vertical, most_horizontal = max(most_vertical, abs(vertical)), max(most_horizontal, abs(horizontal))
    force = torque = (0.0, 0.0, 0.0)
    for k in range(len(rated.mixer)):
        vertical, horizontal = _commands(rated.mixer[k], turning, pushing)
        command = clamp(vertical / most_vertical + horizontal / most_horizontal, -1.0, 1.0)
        rov.throttle[k] += rov.response * ((command if abs(command) >= rov.dead_band else 0.0) - rov.throttle[k])
        effect, output = rated.effect[k], rov.throttle[k] * rov.strength[k]
        force, torque = add(force, scale(vec(effect), output)), add(torque, scale(vec(effect[3:]), output))
    return force, torque


@part
def _commands(mixer: Record, torque: Vec, force: Vec) -> tuple[float, float]:
    """One thruster's command for heave, pitch and roll, and that for sway, surge and yaw."""
    (sway, heave, surge), (pitch, yaw, roll) = times(vec(mixer), force), times(vec(mixer[3:]), torque)
    return heave + pitch + roll, sway + surge + yaw


@part
def _torque(rov: Record, rated: Record, axes: Axes, omega: Vec, yaw: float) -> Vec:
    pilot, dt = rated.autopilot, rated.physics_step
    too_fast = omega[1] - yaw * pilot.yaw_rate
    rov.heading_error = clamp(rov.heading_error + too_fast * dt, -WINDUP, WINDUP)
    wanted = (
        _correction(rov, rated, pilot.level, 0, -axes[2][1], omega[0], omega[0]),
        _correction(rov, rated, pilot.heading, 1, rov.heading_error, too_fast, omega[1]),
        _correction(rov, rated, pilot.level, 2, axes[0][1], omega[2], omega[2]),
    )
    put(rov.last_angular_velocity, omega)
    return times(wanted, vec(rated.rated_inertia))


@part
def _correction(rov: Record, rated: Record, gains: Record, axis: int, error: float, rate: float, omega: float) -> float:
    """The angular acceleration wanted about one axis. Feeding back its acceleration makes up for thruster lag."""
    dt = rated.physics_step
    rov.error_sum[axis] = clamp(rov.error_sum[axis] + error * dt, -WINDUP, WINDUP)
    acceleration = rated.lag_weight * (omega - rov.last_angular_velocity[axis]) / dt
    steady = gains.integral * rov.error_sum[axis] + gains.angle * error
    return -(steady + gains.rate * rate + gains.acceleration * acceleration)
