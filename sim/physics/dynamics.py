"""The vehicle's motion over one decision, and what its sensors read.

Both kinds of vehicle share the loop, the contacts and the triggers, and differ in their forces. One of `box` and
`rated` is None, and numba compiles nothing that stands under `is not None` for that one. Free flight is worked out for
a batch of hulls at once; only those that may have reached something are then taken one by one.
"""

import math
from typing import Any

import numpy as np

from sim.kernel import Record, columns, kernel, part, record
from sim.physics.batch import BATCH, WIDTH, hull_in, read, write, write_pose
from sim.physics.bodies import bodies_of, point_of
from sim.physics.box import BoxConstants, box_constants_of, pushed
from sim.physics.contact import REBOUND, Hull, Mobility, off_pool, off_prop, settled
from sim.physics.handling import box_handling, rov_handling
from sim.physics.pool import clearances
from sim.physics.rov import ROV, Action, delayed, draw_vehicles, driven, rated_of
from sim.physics.triggers import latch
from sim.sensors.inertial import add_errors, sense
from sim.simd import aligned
from sim.vectors import Vec, add, axes_of, dot, norm, put, put_axes, scale, sub, to_body, turned, vec
from sim.vehicles import Box, Rov
from sim.world import World


class Dynamics:
    """Moves a batch of STATE records among their PROP records. Its arguments have one row for each env."""

    def __init__(self, world: World, states: np.ndarray, poses: np.ndarray) -> None:
        vehicle, scene = world.vehicle, world.scene
        self._states, self._props = states, (poses, *bodies_of(world.placed))
        self._box = box_constants_of(vehicle) if isinstance(vehicle, Box) else None
        self._rated = rated_of(vehicle, scene.physics_step) if isinstance(vehicle, Rov) else None
        self.rovs = np.zeros(len(states) if isinstance(vehicle, Rov) else 0, ROV)
        self._interval = scene.decision_interval
        self._handling = columns(box_handling(self._box, self._interval)) if self._box else np.empty(0)
        self._batch = aligned(1, BATCH)[0]
        half_size = np.divide(vehicle.size, 2)
        hull = {"half_size": half_size, "radius": np.linalg.norm(half_size)}
        self._physics = record(
            {
                "hull": {**hull, "friction": scene.friction, "physics_step": scene.physics_step},
                "pool": scene.pool.plain(),
                "decision_steps": scene.decision_steps,
            }
        )

    def reset(self, mask: np.ndarray, seeds: np.ndarray) -> None:
        """Call it once the masked envs are laid out."""
        if self._rated is not None:
            self.rovs[mask] = 0
            draw_vehicles(self.rovs, self._states, mask, seeds, self._rated)

    def step(self, actions: np.ndarray, mask: np.ndarray) -> None:
        """Hold each masked env's action (forward, right, up, yaw right) for one decision."""
        vehicle = self._box, self._rated, self.rovs
        _advance(self._states, mask.nonzero()[0], actions, *vehicle, self._physics, *self._props, self._batch)

    def draws(self, chosen: np.ndarray) -> dict[str, np.ndarray]:
        """`handling` is HANDLING, with its fields as columns."""
        if self._rated is None:
            return {"handling": self._handling.repeat(len(chosen), 0)}
        rovs = self.rovs[chosen]
        return {
            "handling": columns(rov_handling(rovs, self._rated, self._interval)),
            "current": rovs["current"].copy(),
        }


@kernel
def _advance(states: np.ndarray, chosen: np.ndarray, *rest: Any) -> None:
    for first in range(0, len(chosen), WIDTH):
        _decide(states, chosen[first : first + WIDTH], *rest)


@part
def _decide(
    states: np.ndarray,
    envs: np.ndarray,
    actions: np.ndarray,
    box: Record,
    rated: Record,
    rovs: np.ndarray,
    physics: Record,
    poses: np.ndarray,
    bodies: np.ndarray,
    solids: np.ndarray,
    batch: Record,
) -> None:
    dt, radius, surface = physics.hull.physics_step, physics.hull.radius, physics.pool.surface
    for k, i in enumerate(envs):
        action = actions[i, 0], actions[i, 1], actions[i, 2], actions[i, 3]
        if rated is not None:
            action = delayed(rovs[i], action)
        _load(batch, k, states[i], action, physics)
        batch.prop_room[k] = _prop_room(vec(states[i].position), poses[i], bodies) - radius

    for _ in range(int(physics.decision_steps)):
        if box is not None:
            _push_all(batch, len(envs), box, radius, surface, dt)
        if rated is not None:
            for k, i in enumerate(envs):
                hull, thrust = hull_in(batch, k), read(batch.thrust, k)
                hull = driven(hull, rovs[i], rated, thrust, batch.yaw[k], hull.position[1] < surface)
                _write_motion(batch, k, hull, radius, dt)
        for k, i in enumerate(envs):
            states[i].touching = False
            if min(batch.pool_room[k], batch.prop_room[k]) < batch.travel[k]:
                if box is not None:
                    _collide(batch, k, states[i], box, physics, poses[i], bodies, solids)
                if rated is not None:
                    _collide(batch, k, states[i], rovs[i], physics, poses[i], bodies, solids)
        _move_all(batch, len(envs), dt)
        for k, i in enumerate(envs):
            if batch.prop_room[k] < 0:
                for body in bodies:
                    if body.named:
                        latch(poses[i, body.index], body, hull_in(batch, k), vec(physics.hull.half_size))

    for k, i in enumerate(envs):
        _store(batch, k, states[i], physics, rated is not None)
        if rated is not None:
            add_errors(states[i].sensors, rovs[i].bias, rated.noise, rovs[i])


@part
def _load(batch: Record, k: int, state: Record, action: Action, physics: Record) -> None:
    hull = Hull(vec(state.position), axes_of(state.axes), vec(state.velocity), vec(state.angular_velocity))
    write_pose(batch, k, hull)
    _write_motion(batch, k, hull, 0.0, 0.0)
    write(batch.thrust, k, (action[1], action[2], action[0]))
    batch.yaw[k], batch.highest[k] = action[3], -math.inf
    state.bumped = False
    floor, wall = clearances(physics.pool, hull.position)
    batch.pool_room[k] = min(floor, wall) - physics.hull.radius
    for corner in range(8):
        batch.spare[k, corner], batch.spare[k, 8 + corner] = max(floor - wall, 0.0), max(wall - floor, 0.0)


@part
def _prop_room(position: Vec, poses: np.ndarray, bodies: np.ndarray) -> float:
    """A lower bound on the distance to any solid or trigger. It also notes on which side of a prop the hull begins."""
    room = math.inf
    for body in bodies:
        pose = poses[body.index]
        offset = sub(position, point_of(pose, body.target))
        from_plane = dot(offset, axes_of(pose.axes)[2])
        if pose.side == 0:
            pose.side = 1 if from_plane >= 0 else -1
        # The plane of a named prop has no edge: cutting it anywhere counts.
        room = min(room, abs(from_plane) - body.reach if body.named else norm(offset) - body.radius)
    return room


@part
def _write_motion(batch: Record, k: int, hull: Hull, radius: float, dt: float) -> None:
    write(batch.velocity, k, hull.velocity)
    write(batch.angular_velocity, k, hull.angular_velocity)
    batch.travel[k] = (norm(hull.velocity) + norm(hull.angular_velocity) * radius) * dt


@part
def _push_all(batch: Record, count: int, box: BoxConstants, radius: float, surface: float, dt: float) -> None:
    for k in range(count):
        hull, thrust = hull_in(batch, k), read(batch.thrust, k)
        _write_motion(batch, k, pushed(hull, box, thrust, batch.yaw[k], hull.position[1] < surface, dt), radius, dt)


@part
def _collide(
    batch: Record,
    k: int,
    state: Record,
    vehicle: Record,
    physics: Record,
    poses: np.ndarray,
    bodies: np.ndarray,
    solids: np.ndarray,
) -> None:
    hull, constants, travel = hull_in(batch, k), physics.hull, batch.travel[k]
    mobility = Mobility(vec(vehicle.inverse_mass), vec(vehicle.inverse_inertia))
    touching = False
    if batch.pool_room[k] < travel:
        rooms, least = batch.spare[k], math.inf
        for pair in range(16):
            rooms[pair] += batch.pool_room[k]
        hull, touching = settled(off_pool, hull, constants, mobility, physics.pool, rooms, travel)
        for pair in range(16):
            least = min(least, rooms[pair])
        for pair in range(16):
            rooms[pair] -= least
        batch.pool_room[k] = least
    for body in bodies:
        target, axes = point_of(poses[body.index], body.target), axes_of(poses[body.index].axes)
        offset, near = sub(hull.position, target), constants.radius + travel
        if abs(dot(offset, axes[2])) < body.half_thickness + near and norm(offset) < body.radius + REBOUND * near:
            hull, touched = settled(off_prop, hull, constants, mobility, target, axes, solids[body.first : body.end])
            touching |= touched
    _write_motion(batch, k, hull, constants.radius, constants.physics_step)
    state.touching = touching
    state.bumped |= touching
    state.collided |= touching


@part
def _move_all(batch: Record, count: int, dt: float) -> None:
    for k in range(count):
        hull = hull_in(batch, k)
        position = add(hull.position, scale(hull.velocity, dt))
        axes = turned(hull.axes, scale(hull.angular_velocity, dt))
        write_pose(batch, k, Hull(position, axes, hull.velocity, hull.angular_velocity))
        batch.pool_room[k] -= batch.travel[k]
        batch.prop_room[k] -= batch.travel[k]
        batch.highest[k] = max(batch.highest[k], position[1])


@part
def _store(batch: Record, k: int, state: Record, physics: Record, inertial: bool) -> None:
    """An `inertial` reading is an accelerometer's, less gravity. The scene's is the change of body-frame velocity."""
    hull = hull_in(batch, k)
    before = to_body(hull.axes if inertial else axes_of(state.axes), vec(state.velocity))
    put(state.position, hull.position)
    put_axes(state.axes, hull.axes)
    put(state.velocity, hull.velocity)
    put(state.angular_velocity, hull.angular_velocity)
    state.steps += int(physics.decision_steps)
    state.emerged |= batch.highest[k] >= physics.pool.surface
    change = sub(to_body(hull.axes, hull.velocity), before)
    sense(state, scale(change, 1.0 / (physics.hull.physics_step * physics.decision_steps)), physics.pool.surface)
