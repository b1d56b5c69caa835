"""The vehicle's motion over one decision, and what its sensors read.

Both kinds of vehicle share the loop, the contacts and the triggers, and differ in their forces. One of `box` and
`design` is None, and numba compiles nothing that stands under `is not None` for that one. Free flight is worked out for
a fleet of hulls at once; only those that may have reached something are then taken one by one.
"""

import math

import numpy as np

from sim.box import BoxDesign, box_design_of, pushed
from sim.contact import Hull, Mobility, gate_solids, off_gate, off_pool
from sim.fleet import FLEET, WIDTH, hull_in, read, write, write_pose
from sim.kernel import Record, kernel, part, record
from sim.lanes import aligned
from sim.pool import clearances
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
    to_body,
    to_euler,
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
        self._box = box_design_of(vehicle) if isinstance(vehicle, Box) else None
        self._design = design_of(vehicle, scene.physics_step) if isinstance(vehicle, Rov) else None
        self.rovs = np.zeros(len(states) if isinstance(vehicle, Rov) else 0, ROV)
        self._fleet = aligned(1, FLEET)[0]
        half_size = np.divide(vehicle.size, 2)
        body = {"half_size": half_size, "radius": np.linalg.norm(half_size)}
        self._physics = record(
            {
                "body": {**body, "friction": scene.friction, "physics_step": scene.physics_step},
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
        vehicle = self._box, self._design, self.rovs
        _advance(self._states, mask.nonzero()[0], actions, *vehicle, self._physics, self._solids, self._fleet)

    def truth(self, chosen: np.ndarray) -> dict[str, np.ndarray]:
        return {} if self._design is None else {"current": self.rovs["current"][chosen]}


@kernel
def _advance(
    states: np.ndarray,
    chosen: np.ndarray,
    actions: np.ndarray,
    box: Record,
    design: Record,
    rovs: np.ndarray,
    physics: Record,
    solids: np.ndarray,
    fleet: Record,
) -> None:
    for first in range(0, len(chosen), WIDTH):
        _decide(states, chosen[first : first + WIDTH], actions, box, design, rovs, physics, solids, fleet)


@part
def _decide(
    states: np.ndarray,
    envs: np.ndarray,
    actions: np.ndarray,
    box: Record,
    design: Record,
    rovs: np.ndarray,
    physics: Record,
    solids: np.ndarray,
    fleet: Record,
) -> None:
    dt, radius, surface = physics.body.physics_step, physics.body.radius, physics.pool.surface
    for k, i in enumerate(envs):
        action = actions[i, 0], actions[i, 1], actions[i, 2], actions[i, 3]
        if design is not None:
            action = delayed(rovs[i], action)
        _load(fleet, k, states[i], action, physics)

    for _ in range(int(physics.decision_steps)):
        if box is not None:
            _push_all(fleet, len(envs), box, radius, surface, dt)
        if design is not None:
            for k, i in enumerate(envs):
                hull, thrust = hull_in(fleet, k), read(fleet.thrust, k)
                hull = driven(hull, rovs[i], design, thrust, fleet.yaw[k], hull.position[1] < surface)
                _write_motion(fleet, k, hull, radius, dt)
        for k, i in enumerate(envs):
            states[i].touching = False
            if min(fleet.pool_room[k], fleet.gate_room[k]) < fleet.travel[k]:
                if box is not None:
                    _collide(fleet, k, states[i], box, physics, solids)
                if design is not None:
                    _collide(fleet, k, states[i], rovs[i], physics, solids)
        _move_all(fleet, len(envs), dt)
        for k, i in enumerate(envs):
            if fleet.gate_room[k] < 0:
                latch(states[i], hull_in(fleet, k), vec(physics.body.half_size), physics.triggers)

    for k, i in enumerate(envs):
        _store(fleet, k, states[i], physics, design is not None)
        if design is not None:
            spoil(states[i].sensors, rovs[i], design)


@part
def _load(fleet: Record, k: int, state: Record, action: Action, physics: Record) -> None:
    hull = Hull(vec(state.position), axes_of(state.axes), vec(state.velocity), vec(state.spin))
    write_pose(fleet, k, hull)
    _write_motion(fleet, k, hull, 0.0, 0.0)
    write(fleet.thrust, k, (action[1], action[2], action[0]))
    fleet.yaw[k], fleet.highest[k] = action[3], -math.inf
    from_plane = _from_plane(hull, state)
    if state.side == 0:
        state.side = math.copysign(1.0, from_plane)
    fleet.gate_room[k] = from_plane * state.side - physics.triggers.reach - physics.body.radius
    floor, wall = clearances(physics.pool, hull.position)
    fleet.pool_room[k] = min(floor, wall) - physics.body.radius
    for corner in range(8):
        fleet.spare[k, corner], fleet.spare[k, 8 + corner] = max(floor - wall, 0.0), max(wall - floor, 0.0)


@part
def _from_plane(hull: Hull, state: Record) -> float:
    return dot(sub(hull.position, vec(state.gate_centre)), axes_of(state.gate_axes)[2])


@part
def _write_motion(fleet: Record, k: int, hull: Hull, radius: float, dt: float) -> None:
    write(fleet.velocity, k, hull.velocity)
    write(fleet.spin, k, hull.spin)
    fleet.travel[k] = (norm(hull.velocity) + norm(hull.spin) * radius) * dt


@part
def _push_all(fleet: Record, count: int, box: BoxDesign, radius: float, surface: float, dt: float) -> None:
    for k in range(count):
        hull, thrust = hull_in(fleet, k), read(fleet.thrust, k)
        _write_motion(fleet, k, pushed(hull, box, thrust, fleet.yaw[k], hull.position[1] < surface, dt), radius, dt)


@part
def _collide(fleet: Record, k: int, state: Record, vehicle: Record, physics: Record, solids: np.ndarray) -> None:
    hull, body, travel = hull_in(fleet, k), physics.body, fleet.travel[k]
    mobility = Mobility(vec(vehicle.inverse_mass), vec(vehicle.inverse_inertia))
    on_pool = on_gate = False
    if fleet.pool_room[k] < travel:
        rooms, least = fleet.spare[k], math.inf
        for pair in range(16):
            rooms[pair] += fleet.pool_room[k]
        hull, on_pool = off_pool(hull, body, mobility, physics.pool, rooms, travel)
        for pair in range(16):
            least = min(least, rooms[pair])
        for pair in range(16):
            rooms[pair] -= least
        fleet.pool_room[k] = least
    if abs(_from_plane(hull, state)) < physics.triggers.half_thickness + body.radius + travel:
        hull, on_gate = off_gate(hull, body, mobility, state, solids)
    _write_motion(fleet, k, hull, body.radius, body.physics_step)
    state.touching = on_pool or on_gate
    state.collided |= state.touching


@part
def _move_all(fleet: Record, count: int, dt: float) -> None:
    for k in range(count):
        hull = hull_in(fleet, k)
        position, axes = add(hull.position, scale(hull.velocity, dt)), turned(hull.axes, scale(hull.spin, dt))
        write_pose(fleet, k, Hull(position, axes, hull.velocity, hull.spin))
        fleet.pool_room[k] -= fleet.travel[k]
        fleet.gate_room[k] -= fleet.travel[k]
        fleet.highest[k] = max(fleet.highest[k], position[1])


@part
def _store(fleet: Record, k: int, state: Record, physics: Record, inertial: bool) -> None:
    """An `inertial` reading is an accelerometer's, less gravity. The scene's is the change of body-frame velocity."""
    hull = hull_in(fleet, k)
    before = to_body(hull.axes if inertial else axes_of(state.axes), vec(state.velocity))
    put(state.position, hull.position)
    put_axes(state.axes, hull.axes)
    put(state.velocity, hull.velocity)
    put(state.spin, hull.spin)
    state.steps += int(physics.decision_steps)
    state.emerged |= fleet.highest[k] >= physics.pool.surface
    change = sub(to_body(hull.axes, hull.velocity), before)
    sense(state, scale(change, 1.0 / (physics.body.physics_step * physics.decision_steps)), physics.pool.surface)


@part
def sense(state: Record, acceleration: Vec, surface: float) -> None:
    """Fill in `state.sensors`, given the acceleration in the body frame."""
    axes = axes_of(state.axes)
    spin, rotation = to_body(axes, vec(state.spin)), to_euler(axes)
    for k in range(3):
        state.sensors[k], state.sensors[3 + k], state.sensors[6 + k] = acceleration[k], spin[k], rotation[k]
    state.sensors[9] = max(surface - state.position[1], 0.0)
