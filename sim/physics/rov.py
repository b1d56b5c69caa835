"""A vehicle with thrusters: what is drawn for its episode, and the forces of Fossen's model.

Six-vectors are in the body frame, in the order of `sim.vehicles.FREEDOMS`.
"""

import math

import numpy as np

from sim.kernel import Record, kernel, part, record
from sim.physics.attitude_control import steer
from sim.physics.contact import Hull
from sim.random import normal, scrambled, uniform, within
from sim.sensors.inertial import GRAVITY, INERTIAL, add_attitude_error, add_errors
from sim.vectors import Vec, add, cross, from_euler, put, put_axes, scale, sub, times, to_body, to_world, vec
from sim.vehicles import MAX_DELAY, MAX_THRUSTERS, Allocation, Rov

Action = tuple[float, float, float, float]  # forward, right, up, yaw right

_STREAM = np.uint64(0x524F56)  # keeps the vehicle's draws apart from those of the layout, which has the same seed

# One env's vehicle in one episode.
ROV = np.dtype(
    [
        ("inverse_mass", float, 3),  # added mass included
        ("inverse_inertia", float, 3),
        ("linear_drag", float, 6),
        ("quadratic_drag", float, 6),
        ("weight", float),  # N
        ("lift", float),  # N of buoyancy
        ("strength", float, MAX_THRUSTERS),  # of each thruster, against its rated force
        ("response", float),  # the share of the way to its command that a thruster goes in one physics step
        ("delay", np.int64),
        ("current", float, 3),  # world frame, m/s
        ("bias", float, len(INERTIAL)),
        ("dead_band", float),
        ("false_level", float, (3, 3)),  # the axes, in the body frame, that the autopilot takes for the hull's
        # The rest change as it flies.
        ("orders", float, (MAX_DELAY + 1, 4)),  # the latest actions, newest first
        ("throttle", float, MAX_THRUSTERS),  # -1 to 1
        ("heading_error", float),  # rad
        ("error_sum", float, 3),  # rad s
        ("last_angular_velocity", float, 3),  # body frame, rad/s
        ("random", np.uint64),
    ],
    align=True,
)


def rated_of(rov: Rov, physics_step: float) -> Record:
    """What all episodes share."""
    allocation, inertia = Allocation.of(rov.thrusters), (rov.inertia.pitch, rov.inertia.yaw, rov.inertia.roll)
    arrays = ("added_mass", "linear_drag", "quadratic_drag", "noise", "bias")
    return record(
        {
            **rov.model_dump(exclude={"thrusters", "cameras", "sensors", "camera_faults"}),
            **{name: getattr(rov, name).array() for name in arrays},
            **allocation._asdict(),
            # Thrusters that answer within a step need no making up for, and the late feedback would make them swing.
            "lag_weight": min(math.expm1(min(physics_step / max(rov.lag[0], 1e-6), 30)) ** -1, 1),
            "most_force": allocation.most_force,
            "inertia": inertia,
            "rated_inertia": inertia + rov.added_mass.array()[3:],
            "physics_step": physics_step,
        }
    )


@kernel
def draw_vehicles(rovs: np.ndarray, states: np.ndarray, mask: np.ndarray, seeds: np.ndarray, rated: Record) -> None:
    """Draw the masked envs' vehicles, which are zero, and add errors to their first readings."""
    for i in range(len(rovs)):
        if not mask[i]:
            continue
        rov, factors = rovs[i], rated.factors
        rov.random = scrambled(scrambled(seeds[i]) ^ _STREAM)
        mass = rated.mass * within(rov, factors.mass)
        rov.weight = mass * GRAVITY
        rov.lift = rov.weight + within(rov, rated.buoyancy)
        for k in range(3):
            rov.inverse_mass[k] = 1 / (mass + rated.added_mass[k] * within(rov, factors.mass))
            rov.inverse_inertia[k] = 1 / (rated.rated_inertia[k] * within(rov, factors.inertia))
        for k in range(6):
            drag = within(rov, factors.drag)
            rov.linear_drag[k], rov.quadratic_drag[k] = drag * rated.linear_drag[k], drag * rated.quadratic_drag[k]
        for k in range(len(rated.effect)):
            rov.strength[k] = within(rov, factors.thrust)
        rov.response = 1 - math.exp(-rated.physics_step / max(within(rov, rated.lag), 1e-6))
        rov.delay = int(uniform(rov, rated.delay[0], rated.delay[1] + 1))
        speed, bearing = within(rov, rated.current), uniform(rov, 0.0, math.tau)
        put(rov.current, (speed * math.sin(bearing), 0.0, speed * math.cos(bearing)))
        for k in range(len(rov.bias)):
            rov.bias[k] = rated.bias[k] * normal(rov)
        _draw_faults(rov, rated)
        add_errors(states[i].sensors, rov.bias, rated.noise, rov)


@part
def _draw_faults(rov: Record, rated: Record) -> None:
    """From a stream of their own, so that they change nothing else of an episode."""
    usual, rov.random = rov.random, scrambled(rov.random)
    rov.dead_band = within(rov, rated.dead_band)
    pitch, roll = rated.attitude_error * normal(rov), rated.attitude_error * normal(rov)
    put_axes(rov.false_level, from_euler(pitch, 0.0, roll))
    add_attitude_error(rov.bias, pitch, roll)
    rov.random = usual


@part
def delayed(rov: Record, action: Action) -> Action:
    """Queue this decision's action, and return the one that takes effect."""
    for k in range(4):
        for age in range(rov.delay, 0, -1):
            rov.orders[age, k] = rov.orders[age - 1, k]
        rov.orders[0, k] = action[k]
    due = rov.orders[rov.delay]
    return due[0], due[1], due[2], due[3]


@part
def driven(hull: Hull, rov: Record, rated: Record, thrust: Vec, yaw: float, submerged: bool) -> Hull:
    """The velocities after one physics step of M v̇ + C(v) v + D(v) v + g = τ, with v relative to the water."""
    dt, axes = rated.physics_step, hull.axes
    flow, omega = to_body(axes, sub(hull.velocity, vec(rov.current))), to_body(axes, hull.angular_velocity)
    force, torque = steer(rov, rated, axes, omega, thrust, yaw)
    lift = rov.lift
    if not submerged:
        force, torque, lift = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0.0

    # The righting moment is taken half a step ahead. Taken now, it would feed energy into the swing.
    up = axes[0][1], axes[1][1], axes[2][1]
    soon = sub(up, scale(cross(omega, up), dt / 2))
    force = add(force, scale(up, lift - rov.weight))
    torque = add(torque, scale(cross(vec(rated.centre_of_buoyancy), soon), lift))

    # Coriolis terms, as Kirchhoff's equations give them. The last is the Munk moment.
    momentum, angular_momentum = _divided(flow, rov.inverse_mass), _divided(omega, rov.inverse_inertia)
    force = sub(force, cross(omega, momentum))
    torque = sub(sub(torque, cross(omega, angular_momentum)), cross(flow, momentum))

    new_flow = _dragged(flow, force, vec(rov.inverse_mass), rov, 0, dt)
    new_omega = _dragged(omega, torque, vec(rov.inverse_inertia), rov, 3, dt)
    # The hull keeps its velocity in the world frame, so the part of v̇ that is only the axes turning comes out again.
    new_flow = add(new_flow, scale(cross(omega, flow), dt))
    return Hull(hull.position, axes, add(to_world(axes, new_flow), vec(rov.current)), to_world(axes, new_omega))


@part
def _divided(a: Vec, b: np.ndarray) -> Vec:
    return a[0] / b[0], a[1] / b[1], a[2] / b[2]


@part
def _dragged(speed: Vec, force: Vec, mobility: Vec, rov: Record, first: int, dt: float) -> Vec:
    """Drag acts on the new speed, so that no amount of it can overshoot."""
    magnitude = abs(speed[0]), abs(speed[1]), abs(speed[2])
    drag = add(vec(rov.linear_drag[first:]), times(vec(rov.quadratic_drag[first:]), magnitude))
    x, y, z = add(speed, scale(times(force, mobility), dt))
    slow_x, slow_y, slow_z = scale(times(drag, mobility), dt)
    return x / (1 + slow_x), y / (1 + slow_y), z / (1 + slow_z)
