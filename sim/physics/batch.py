"""A few dozen hulls side by side, one array for each number, so that a loop over them compiles to SIMD code."""

import numpy as np

from sim.kernel import Record, part
from sim.physics.contact import Hull
from sim.vectors import Vec

WIDTH = 64
_ONE, _THREE = (np.float64, (WIDTH,)), (np.float64, (3, WIDTH))
BATCH = np.dtype(
    [
        *((name, *_THREE) for name in ("position", "right", "up", "forward", "velocity", "angular_velocity", "thrust")),
        ("yaw", *_ONE),
        ("travel", *_ONE),  # m, the most that any part of it moves in this physics step
        # How far the hull can certainly move before it meets the pool, and before a prop or a trigger.
        ("pool_room", *_ONE),
        ("prop_room", *_ONE),
        ("spare", np.float64, (WIDTH, 16)),  # what each of `off_pool`'s rooms has beyond `pool_room`
        ("highest", *_ONE),  # that its centre has been
    ],
    align=True,
)


@part
def read(rows: np.ndarray, k: int) -> Vec:
    return rows[0, k], rows[1, k], rows[2, k]


@part
def write(rows: np.ndarray, k: int, a: Vec) -> None:
    rows[0, k], rows[1, k], rows[2, k] = a


@part
def hull_in(batch: Record, k: int) -> Hull:
    axes = read(batch.right, k), read(batch.up, k), read(batch.forward, k)
    return Hull(read(batch.position, k), axes, read(batch.velocity, k), read(batch.angular_velocity, k))


@part
def write_pose(batch: Record, k: int, hull: Hull) -> None:
    write(batch.position, k, hull.position)
    write(batch.right, k, hull.axes[0])
    write(batch.up, k, hull.axes[1])
    write(batch.forward, k, hull.axes[2])
