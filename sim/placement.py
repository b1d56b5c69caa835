"""The start of an episode: where everything stands, and the water and light. A seed decides all of it."""

import math

import numpy as np

from sim.kernel import Record, kernel, part, record
from sim.physics.bodies import point_of
from sim.physics.pool import clearances
from sim.physics.triggers import clear
from sim.random import each_within, scrambled, sign, uniform, within
from sim.render.water_randomisation import draw_conditions
from sim.sensors.inertial import sense
from sim.vectors import Axes, Vec, add, from_euler, heading, norm, put, put_axes, sub, vec
from sim.world import World

PLACEMENT = np.dtype(
    [("position", float, 3), ("yaw", float), ("flip", float), ("shift", float, (3, 2)), ("tilt", float, 3)], align=True
)
STAGING_CLEARANCE = 0.2  # m that a staged vehicle or object keeps from floor and wall
STAGING_TRIES = 100
_NO_APPROACH = {"distance": (0, 0), "off_axis": 0, "depth": (0, 0), "tilt": 0}


def layout_of(world: World) -> tuple[Record, np.ndarray]:
    """The constants of a reset, and the placements of the vehicle and then of each prop."""
    scene, placed = world.scene, world.placed
    placements = [(p.position, p.yaw, p.flip, p.shift, p.tilt) for p in (scene.vehicle, *(p.placement for p in placed))]
    constants = {
        "water": world.water.model_dump(exclude={"optics"}),
        "pool": scene.pool.plain(),
        "staging": scene.staging.plain(),
        "approach": scene.approach.plain() if scene.approach else _NO_APPROACH,
        "named": len(scene.named),
        "focus": placed[0].prop.target,  # what `approach` and `staging` are around
        "hull_radius": np.linalg.norm(world.vehicle.size) / 2,
        "hull_height": world.vehicle.size[1],
    }
    return record(constants), np.array(placements, PLACEMENT)


@kernel
def begin(
    states: np.ndarray,
    conditions: np.ndarray,
    poses: np.ndarray,
    mask: np.ndarray,
    seeds: np.ndarray,
    layout: Record,
    placements: np.ndarray,
    models: np.ndarray,
) -> None:
    """Lay out the masked envs, whose states are zero."""
    for i in range(len(states)):
        if not mask[i]:
            continue
        state, drawn = states[i], conditions[i]
        drawn.random = scrambled(seeds[i])
        quarter = sign(drawn), sign(drawn)

        (x, y, z), axes = _placed(drawn, placements[0], quarter)
        _put_vehicle(state, (x, min(y, layout.pool.surface - layout.hull_height), z), axes, layout)

        for m in range(len(placements) - 1):
            (x, y, z), axes = _placed(drawn, placements[m + 1], quarter)
            if m < layout.named:  # a task's props stay under water
                wide, top = models[m].size[0], models[m].centre[1] + models[m].size[1] / 2
                y = min(y, layout.pool.surface - wide * abs(axes[0][1]) - top * abs(axes[1][1]))
            _put_prop(poses[i, m], (x, y, z), axes)
            if m == 0 and layout.approach.distance[1] > 0:
                _approach(state, poses[i, 0], drawn, layout)
        draw_conditions(drawn, layout.water)


@kernel
def stage(states: np.ndarray, conditions: np.ndarray, poses: np.ndarray, strewn: np.ndarray, layout: Record) -> None:
    """Rearrange freshly laid-out envs for data collection."""
    for i in range(len(states)):
        state, drawn, target = states[i], conditions[i], point_of(poses[i, 0], layout.focus)
        position = _around(drawn, target, layout.staging.vehicle, layout.pool)
        aim = sub(target, position)
        angles = -math.degrees(math.asin(aim[1] / max(norm(aim), 1e-9))), heading(aim), 0.0
        tilt = layout.staging.vehicle.tilt
        _put_vehicle(state, position, _tilted(drawn, angles, (tilt, tilt, tilt)), layout)
        if strewn[i]:
            tilt = layout.staging.distractors.tilt
            for k in range(1, poses.shape[1]):
                origin = _around(drawn, target, layout.staging.distractors, layout.pool)
                _put_prop(poses[i, k], origin, _tilted(drawn, (0.0, 0.0, 0.0), (tilt, tilt, tilt)))


@part
def _placed(drawn: Record, placement: Record, quarter: tuple[float, float]) -> tuple[Vec, Axes]:
    sign_x, sign_z = quarter
    yaw = placement.yaw + (placement.flip if sign(drawn) > 0 else 0.0)
    yaw = yaw * sign_x * sign_z + (180.0 if sign_z < 0 else 0.0)
    x, y, z = vec(placement.position)
    position = add((x * sign_x, y, z * sign_z), each_within(drawn, placement.shift))
    return position, _tilted(drawn, (0.0, yaw, 0.0), vec(placement.tilt))


@part
def _approach(state: Record, pose: Record, drawn: Record, layout: Record) -> None:
    approach, (x, _, z) = layout.approach, point_of(pose, layout.focus)
    position = vec(state.position)
    for _ in range(STAGING_TRIES):
        off_axis = uniform(drawn, -approach.off_axis, approach.off_axis)
        azimuth = math.radians(heading(vec(pose.axes[2])) + off_axis)
        distance = sign(drawn) * within(drawn, approach.distance)
        height = layout.pool.surface - within(drawn, approach.depth)
        position = x + distance * math.sin(azimuth), height, z + distance * math.cos(azimuth)
        if min(clearances(layout.pool, position)) > layout.hull_radius:
            break
    _put_vehicle(state, position, _tilted(drawn, (0.0, 0.0, 0.0), (approach.tilt, 180.0, approach.tilt)), layout)


@part
def _tilted(drawn: Record, angles: Vec, limit: Vec) -> Axes:
    pitch = angles[0] + uniform(drawn, -limit[0], limit[0])
    yaw = angles[1] + uniform(drawn, -limit[1], limit[1])
    return from_euler(pitch, yaw, angles[2] + uniform(drawn, -limit[2], limit[2]))


@part
def _around(drawn: Record, centre: Vec, scatter: Record, pool: Record) -> Vec:
    point = centre
    for _ in range(STAGING_TRIES):
        radius, azimuth = within(drawn, scatter.radius), uniform(drawn, 0.0, math.tau)
        height = within(drawn, scatter.height)
        point = centre[0] + radius * math.sin(azimuth), height, centre[2] + radius * math.cos(azimuth)
        if min(clearances(pool, point)) > STAGING_CLEARANCE:
            break
    return point


@part
def _put_vehicle(state: Record, position: Vec, axes: Axes, layout: Record) -> None:
    put(state.position, position)
    put_axes(state.axes, axes)
    sense(state, (0.0, 0.0, 0.0), layout.pool.surface)


@part
def _put_prop(pose: Record, origin: Vec, axes: Axes) -> None:
    put(pose.origin, origin)
    put_axes(pose.axes, axes)
    pose.shown = True
    clear(pose)
