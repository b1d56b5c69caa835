"""The start of an episode: where everything stands, and the water and light. A seed decides all of it."""

import math

import numpy as np

from sim.dynamics import sense
from sim.kernel import Record, kernel, part, record
from sim.pool import clearance
from sim.vectors import Axes, Vec, add, from_euler, heading, norm, put, put_axes, scale, sub, to_world, vec
from sim.world import World

PLACEMENT = np.dtype(
    [("position", float, 3), ("yaw", float), ("flip", float), ("shift", float, (3, 2)), ("tilt", float, 3)], align=True
)
STAGING_CLEARANCE = 0.2  # m that a staged vehicle or object keeps from floor and wall
STAGING_TRIES = 100


def layout_of(world: World, gate_size: np.ndarray) -> tuple[Record, np.ndarray]:
    """The constants of a reset, and the placements of the vehicle, the gate and the other objects in that order."""
    scene = world.scene
    placements = [(p.position, p.yaw, p.flip, p.shift, p.tilt) for p in (scene.vehicle, scene.gate, *scene.objects)]
    constants = {
        "water": world.water.plain(),
        "pool": scene.pool.plain(),
        "staging": scene.staging.plain(),
        "target": world.gate.target,
        "gate_size": gate_size,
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
) -> None:
    """Lay out the masked envs, whose states are zero."""
    for i in range(len(states)):
        if not mask[i]:
            continue
        state, drawn = states[i], conditions[i]
        drawn.random = _scrambled(seeds[i])
        quarter = _sign(drawn), _sign(drawn)

        (x, y, z), axes = _placed(drawn, placements[0], quarter)
        _launch(state, (x, min(y, layout.pool.surface - layout.hull_height), z), axes, layout)

        (x, y, z), axes = _placed(drawn, placements[1], quarter)
        height = layout.gate_size[0] * abs(axes[0][1]) + layout.gate_size[1] * abs(axes[1][1])
        origin = x, min(y, layout.pool.surface - height), z
        _stand(poses[i, 0], origin, axes)
        put(state.gate_centre, add(origin, to_world(axes, vec(layout.target))))
        put_axes(state.gate_axes, axes)

        for k in range(2, len(placements)):
            origin, axes = _placed(drawn, placements[k], quarter)
            _stand(poses[i, k - 1], origin, axes)
        _weather(drawn, layout.water)


@kernel
def stage(states: np.ndarray, conditions: np.ndarray, poses: np.ndarray, strewn: np.ndarray, layout: Record) -> None:
    """Rearrange freshly laid-out envs for data collection."""
    for i in range(len(states)):
        state, drawn, target = states[i], conditions[i], vec(states[i].gate_centre)
        position = _around(drawn, target, layout.staging.vehicle, layout.pool)
        aim = sub(target, position)
        angles = -math.degrees(math.asin(aim[1] / max(norm(aim), 1e-9))), heading(aim), 0.0
        tilt = layout.staging.vehicle.tilt
        _launch(state, position, _tilted(drawn, angles, (tilt, tilt, tilt)), layout)
        if strewn[i]:
            tilt = layout.staging.distractors.tilt
            for k in range(1, poses.shape[1]):
                origin = _around(drawn, target, layout.staging.distractors, layout.pool)
                _stand(poses[i, k], origin, _tilted(drawn, (0.0, 0.0, 0.0), (tilt, tilt, tilt)))


@part
def _placed(drawn: Record, placement: Record, quarter: tuple[float, float]) -> tuple[Vec, Axes]:
    sign_x, sign_z = quarter
    yaw = placement.yaw + (placement.flip if _sign(drawn) > 0 else 0.0)
    yaw = yaw * sign_x * sign_z + (180.0 if sign_z < 0 else 0.0)
    x, y, z = vec(placement.position)
    position = add((x * sign_x, y, z * sign_z), _each_within(drawn, placement.shift))
    return position, _tilted(drawn, (0.0, yaw, 0.0), vec(placement.tilt))


@part
def _tilted(drawn: Record, angles: Vec, limit: Vec) -> Axes:
    pitch = angles[0] + _uniform(drawn, -limit[0], limit[0])
    yaw = angles[1] + _uniform(drawn, -limit[1], limit[1])
    return from_euler(pitch, yaw, angles[2] + _uniform(drawn, -limit[2], limit[2]))


@part
def _around(drawn: Record, centre: Vec, scatter: Record, pool: Record) -> Vec:
    point = centre
    for _ in range(STAGING_TRIES):
        radius, azimuth = _within(drawn, scatter.radius), _uniform(drawn, 0.0, math.tau)
        height = _within(drawn, scatter.height)
        point = centre[0] + radius * math.sin(azimuth), height, centre[2] + radius * math.cos(azimuth)
        if clearance(pool, point) > STAGING_CLEARANCE:
            break
    return point


@part
def _launch(state: Record, position: Vec, axes: Axes, layout: Record) -> None:
    put(state.position, position)
    put_axes(state.axes, axes)
    sense(state, (0.0, 0.0, 0.0), layout.pool.surface)


@part
def _stand(pose: Record, origin: Vec, axes: Axes) -> None:
    put(pose.origin, origin)
    put_axes(pose.axes, axes)
    pose.shown = True


@part
def _weather(drawn: Record, water: Record) -> None:
    drawn.fog_density = _within(drawn, water.fog_density)
    put(drawn.fog_colour, _each_within(drawn, water.fog_colour))
    shining_along = from_euler(_within(drawn, water.sun_pitch), _within(drawn, water.sun_yaw), 0.0)[2]
    put(drawn.sun, scale(shining_along, -1.0))
    put(drawn.sunlight, scale(vec(water.sun_colour), _within(drawn, water.sun_intensity)))
    drawn.ambient = water.ambient


@part
def _scrambled(bits: np.uint64) -> np.uint64:
    """SplitMix64's output function. Each env carries its own stream, so a batch's size never changes an episode."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@part
def _uniform(drawn: Record, low: float, high: float) -> float:
    drawn.random += np.uint64(0x9E3779B97F4A7C15)
    return low + (high - low) * float(_scrambled(drawn.random) >> np.uint64(11)) * 2.0**-53


@part
def _sign(drawn: Record) -> float:
    return math.copysign(1.0, _uniform(drawn, -1.0, 1.0))


@part
def _within(drawn: Record, limits: np.ndarray) -> float:
    return _uniform(drawn, limits[0], limits[1])


@part
def _each_within(drawn: Record, limits: np.ndarray) -> Vec:
    return _within(drawn, limits[0]), _within(drawn, limits[1]), _within(drawn, limits[2])
