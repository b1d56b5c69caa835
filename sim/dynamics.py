"""The vehicle's motion over one decision, by the rule that Unity's physics uses, and what its sensors read."""

import math

import numpy as np

from sim.contact import Hull, gate_solids, in_zone, off_gate, off_pool
from sim.kernel import Record, kernel, part, record
from sim.pool import clearance
from sim.vectors import (
    Vec,
    add,
    axes_of,
    dot,
    norm,
    put,
    put_axes,
    scale,
    sub,
    times,
    to_body,
    to_euler,
    to_world,
    turned,
    vec,
)
from sim.world import World


class Dynamics:
    def __init__(self, world: World, states: np.ndarray) -> None:
        self._states, self._solids = states, gate_solids(world.gate)
        self._physics = physics_of(world, self._solids)

    def reset(self, mask: np.ndarray, seeds: np.ndarray) -> None:
        pass

    def step(self, actions: np.ndarray, mask: np.ndarray) -> None:
        advance(self._states, actions, mask, self._physics, self._solids)

    def truth(self) -> dict[str, np.ndarray]:
        return {}


def physics_of(world: World, solids: np.ndarray) -> Record:
    """The constants of the motion. Lengths on the gate are measured from its target point."""
    vehicle, scene, gate = world.vehicle, world.scene, world.gate
    squares = np.square(vehicle.size)
    body = {
        **vehicle.plain(),
        "half_size": np.divide(vehicle.size, 2),
        "inverse_inertia": 12 / (vehicle.mass * (squares.sum() - squares)),
        "friction": scene.friction,
        "physics_step": scene.physics_step,
    }
    zones = {
        name: {"centre": np.subtract(zone.centre, gate.target), "half_size": np.divide(zone.size, 2)}
        for name, zone in (("target_zone", gate.target_zone), ("miss_zone", gate.miss_zone))
    }
    ends = np.stack([solids["corner"], solids["corner"] + solids["along"]])
    thickness = (np.abs(ends[..., 2]) + solids["radius"]).max()
    constants = {"decision_steps": scene.decision_steps, "gate_half_thickness": thickness}
    return record({"body": body, "pool": scene.pool.plain(), **zones, **constants})


@kernel
def advance(states: np.ndarray, actions: np.ndarray, mask: np.ndarray, physics: Record, solids: np.ndarray) -> None:
    """Hold each masked env's action (forward, right, up, yaw right) for one decision."""
    for i in range(len(states)):
        if mask[i]:
            forward, right, up, yaw = actions[i, 0], actions[i, 1], actions[i, 2], actions[i, 3]
            _decide(states[i], (right, up, forward), yaw, physics, solids)


@part
def _decide(state: Record, thrust: Vec, yaw: float, physics: Record, solids: np.ndarray) -> None:
    body, pool, dt = physics.body, physics.pool, physics.body.physics_step
    hull = Hull(vec(state.position), axes_of(state.axes), vec(state.velocity), vec(state.spin))
    before = to_body(hull.axes, hull.velocity)
    radius = norm(vec(body.half_size))
    room = 0.0  # how far the hull can certainly move before it meets the pool
    for _ in range(int(physics.decision_steps)):
        hull = _accelerated(hull, body, thrust, yaw, hull.position[1] < pool.surface)
        travel = norm(hull.velocity) * dt
        on_pool = on_gate = False
        if room < travel:
            room = clearance(pool, hull.position) - radius
        if room < travel:
            hull, on_pool = off_pool(hull, body, pool)
        room -= travel
        from_plane = abs(dot(sub(hull.position, vec(state.gate_centre)), axes_of(state.gate_axes)[2]))
        if from_plane < physics.gate_half_thickness + radius + travel:
            hull, on_gate = off_gate(hull, body, state, solids)
        position, axes = add(hull.position, scale(hull.velocity, dt)), turned(hull.axes, scale(hull.spin, dt))
        hull = Hull(position, axes, hull.velocity, hull.spin)

        state.steps += 1
        state.touching = on_pool or on_gate
        state.collided |= state.touching
        state.emerged |= hull.position[1] >= pool.surface
        state.in_target_zone |= in_zone(hull, body, state, physics.target_zone)
        state.in_miss_zone |= in_zone(hull, body, state, physics.miss_zone)

    put(state.position, hull.position)
    put_axes(state.axes, hull.axes)
    put(state.velocity, hull.velocity)
    put(state.spin, hull.spin)
    change = sub(to_body(hull.axes, hull.velocity), before)
    sense(state, scale(change, 1.0 / (dt * physics.decision_steps)), pool.surface)


@part
def _accelerated(hull: Hull, body: Record, thrust: Vec, yaw: float, submerged: bool) -> Hull:
    """The velocities after one physics step of thrust, self-levelling and drag."""
    dt = body.physics_step
    right, up, forward = hull.axes
    if submerged:
        acceleration = to_world(hull.axes, scale(thrust, body.max_force / body.mass))
    else:
        acceleration, yaw = (0.0, -body.surfaced_gravity, 0.0), 0.0
    sin_pitch, sin_roll = -forward[1], right[1] / max(math.sqrt(right[1] ** 2 + up[1] ** 2), 1e-12)
    torque = -body.levelling_torque * sin_pitch, body.max_yaw_torque * yaw, -body.levelling_torque * sin_roll
    spin_up = to_world(hull.axes, times(torque, vec(body.inverse_inertia)))
    velocity = scale(add(hull.velocity, scale(acceleration, dt)), 1.0 - body.drag * dt)
    spin = scale(add(hull.spin, scale(spin_up, dt)), 1.0 - body.angular_drag * dt)
    return Hull(hull.position, hull.axes, velocity, spin)


@part
def sense(state: Record, acceleration: Vec, surface: float) -> None:
    """Fill in `state.sensors`, given the change of body-frame velocity per second."""
    axes = axes_of(state.axes)
    spin, rotation = to_body(axes, vec(state.spin)), to_euler(axes)
    for k in range(3):
        state.sensors[k], state.sensors[3 + k], state.sensors[6 + k] = acceleration[k], spin[k], rotation[k]
    state.sensors[9] = max(surface - state.position[1], 0.0)
