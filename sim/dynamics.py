"""The vehicle's motion over one decision, and what its sensors read.

Both kinds of vehicle share the loop, the contacts and the triggers, and differ in their forces. One of `box` and
`design` is None, and numba compiles nothing that stands under `is not None` for that one.
"""

import math

import numpy as np

from sim.contact import Hull, Mobility, gate_solids, off_gate, off_pool
from sim.kernel import Record, kernel, part, record
from sim.pool import clearance
from sim.rov import ROV, Action, delayed, design_of, driven, launch, spoil
from sim.triggers import latch, triggers_of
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
from sim.vehicles import Box, Rov
from sim.world import World


class Dynamics:
    """Moves a batch of STATE records. Its arguments have one row for each, in the kernels' layout."""

    def __init__(self, world: World, states: np.ndarray) -> None:
        vehicle, scene = world.vehicle, world.scene
        self._states, self._solids = states, gate_solids(world.gate)
        self._box = _box_of(vehicle) if isinstance(vehicle, Box) else None
        self._design = design_of(vehicle, scene.physics_step) if isinstance(vehicle, Rov) else None
        self.rovs = np.zeros(len(states) if isinstance(vehicle, Rov) else 0, ROV)
        body = {"half_size": np.divide(vehicle.size, 2), "friction": scene.friction, "physics_step": scene.physics_step}
        self._physics = record(
            {
                "body": body,
                "pool": scene.pool.plain(),
                "triggers": triggers_of(world.gate, self._solids),
                "decision_steps": scene.decision_steps,
            }
        )

    def reset(self, mask: np.ndarray, seeds: np.ndarray) -> None:
        """Call it once the masked envs are laid out."""
        if self._design is not None:
            self.rovs[mask] = 0
            launch(self.rovs, self._states, mask, seeds, self._design)

    def step(self, actions: np.ndarray, mask: np.ndarray) -> None:
        """Hold each masked env's action (forward, right, up, yaw right) for one decision."""
        _advance(self._states, actions, mask, self._box, self._design, self.rovs, self._physics, self._solids)

    def truth(self) -> dict[str, np.ndarray]:
        return {} if self._design is None else {"current": self.rovs["current"].copy()}


def _box_of(box: Box) -> Record:
    squares = np.square(box.size)
    inverse_inertia = 12 / (box.mass * (squares.sum() - squares))
    return record({**box.plain(), "inverse_mass": [1 / box.mass] * 3, "inverse_inertia": inverse_inertia})


@kernel
def _advance(
    states: np.ndarray,
    actions: np.ndarray,
    mask: np.ndarray,
    box: Record,
    design: Record,
    rovs: np.ndarray,
    physics: Record,
    solids: np.ndarray,
) -> None:
    for i in range(len(states)):
        action = actions[i, 0], actions[i, 1], actions[i, 2], actions[i, 3]
        if box is not None and mask[i]:
            _decide(states[i], action, box, None, box, physics, solids)
        if design is not None and mask[i]:
            _decide(states[i], delayed(rovs[i], action), None, design, rovs[i], physics, solids)


@part
def _decide(
    state: Record, action: Action, box: Record, design: Record, vehicle: Record, physics: Record, solids: np.ndarray
) -> None:
    body, pool, dt = physics.body, physics.pool, physics.body.physics_step
    thrust, yaw = (action[1], action[2], action[0]), action[3]
    start = hull = Hull(vec(state.position), axes_of(state.axes), vec(state.velocity), vec(state.spin))
    mobility = Mobility(vec(vehicle.inverse_mass), vec(vehicle.inverse_inertia))
    radius = norm(vec(body.half_size))
    room = 0.0  # how far the hull can certainly move before it meets the pool
    for _ in range(int(physics.decision_steps)):
        submerged = hull.position[1] < pool.surface
        if box is not None:
            hull = _accelerated(hull, box, thrust, yaw, submerged, dt)
        if design is not None:
            hull = driven(hull, vehicle, design, thrust, yaw, submerged)
        travel = norm(hull.velocity) * dt
        on_pool = on_gate = False
        if room < travel:
            room = clearance(pool, hull.position) - radius
        if room < travel:
            hull, on_pool = off_pool(hull, body, mobility, pool)
        room -= travel
        from_plane = abs(dot(sub(hull.position, vec(state.gate_centre)), axes_of(state.gate_axes)[2]))
        if from_plane < physics.triggers.half_thickness + radius + travel:
            hull, on_gate = off_gate(hull, body, mobility, state, solids)
        position, axes = add(hull.position, scale(hull.velocity, dt)), turned(hull.axes, scale(hull.spin, dt))
        hull = Hull(position, axes, hull.velocity, hull.spin)

        state.steps += 1
        state.touching = on_pool or on_gate
        state.collided |= state.touching
        state.emerged |= hull.position[1] >= pool.surface
        latch(state, hull, vec(body.half_size), radius, physics.triggers)

    put(state.position, hull.position)
    put_axes(state.axes, hull.axes)
    put(state.velocity, hull.velocity)
    put(state.spin, hull.spin)
    rate = 1.0 / (dt * physics.decision_steps)
    if box is not None:  # the scene's reading, which no accelerometer could give
        change = sub(to_body(hull.axes, hull.velocity), to_body(start.axes, start.velocity))
        sense(state, scale(change, rate), pool.surface)
    if design is not None:
        sense(state, to_body(hull.axes, scale(sub(hull.velocity, start.velocity), rate)), pool.surface)
        spoil(state.sensors, vehicle, design)


@part
def _accelerated(hull: Hull, box: Record, thrust: Vec, yaw: float, submerged: bool, dt: float) -> Hull:
    """The box's velocities after one physics step of thrust, self-levelling and drag, by Unity's rule."""
    right, up, forward = hull.axes
    if submerged:
        acceleration = to_world(hull.axes, scale(thrust, box.max_force / box.mass))
    else:
        acceleration, yaw = (0.0, -box.surfaced_gravity, 0.0), 0.0
    sin_pitch, sin_roll = -forward[1], right[1] / max(math.sqrt(right[1] ** 2 + up[1] ** 2), 1e-12)
    torque = -box.levelling_torque * sin_pitch, box.max_yaw_torque * yaw, -box.levelling_torque * sin_roll
    spin_up = to_world(hull.axes, times(torque, vec(box.inverse_inertia)))
    velocity = scale(add(hull.velocity, scale(acceleration, dt)), 1.0 - box.drag * dt)
    spin = scale(add(hull.spin, scale(spin_up, dt)), 1.0 - box.angular_drag * dt)
    return Hull(hull.position, hull.axes, velocity, spin)


@part
def sense(state: Record, acceleration: Vec, surface: float) -> None:
    """Fill in `state.sensors`, given the acceleration in the body frame."""
    axes = axes_of(state.axes)
    spin, rotation = to_body(axes, vec(state.spin)), to_euler(axes)
    for k in range(3):
        state.sensors[k], state.sensors[3 + k], state.sensors[6 + k] = acceleration[k], spin[k], rotation[k]
    state.sensors[9] = max(surface - state.position[1], 0.0)
