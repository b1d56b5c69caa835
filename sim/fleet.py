"""A few dozen hulls side by side, one array for each number, so that a loop over them compiles to SIMD code."""

import numpy as np

from sim.contact import Hull
from sim.kernel import Record, part
from sim.vectors import Vec

WIDTH = 64
_ONE, _THREE = (np.float64, (WIDTH,)), (np.float64, (3, WIDTH))
FLEET = np.dtype(
    [
        *((name, *_THREE) for name in ("position", "right", "up", "forward", "velocity", "spin", "thrust")),
        ("yaw", *_ONE),
        ("travel", *_ONE),  # m, the most that any part of it moves in this physics step
        # How far the hull can certainly move before it meets the pool, and before the gate or a trigger.
        ("pool_room", *_ONE),
        ("gate_room", *_ONE),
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
def hull_in(fleet: Record, k: int) -> Hull:
    axes = read(fleet.right, k), read(fleet.up, k), read(fleet.forward, k)
    return Hull(read(fleet.position, k), axes, read(fleet.velocity, k), read(fleet.spin, k))


@part
def write_pose(fleet: Record, k: int, hull: Hull) -> None:
    write(fleet.position, k, hull.position)
    write(fleet.right, k, hull.axes[0])
    write(fleet.up, k, hull.axes[1])
    write(fleet.forward, k, hull.axes[2])
