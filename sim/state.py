"""The records that describe one env. A batch is a structured array of them."""

import numpy as np

_VEC, _AXES = (np.float64, (3,)), (np.float64, (3, 3))

SENSORS = 10

# All that the task needs, so any back end that can fill it gets the same outcomes and rewards.
STATE = np.dtype(
    [
        ("position", *_VEC),  # hull centre, world frame, m
        ("axes", *_AXES),  # rows: the hull's right, up and forward
        ("velocity", *_VEC),  # world frame, m/s
        ("spin", *_VEC),  # world frame, rad/s
        ("gate_centre", *_VEC),  # the target point
        ("gate_axes", *_AXES),  # rows: along the bar, up, normal to the opening
        # Body acceleration (right, up, forward; m/s²), body spin (pitch, yaw, roll; rad/s), rotation (°), depth (m).
        ("sensors", np.float32, (SENSORS,)),
        ("steps", np.int64),  # physics steps since the reset
        ("side", np.float64),  # 1 if it started on the side that the gate's normal points to, else -1; 0 until it moves
        ("touching", np.bool_),  # in contact during the latest physics step
        # The rest latch until the reset.
        ("collided", np.bool_),
        ("emerged", np.bool_),
        ("in_target_zone", np.bool_),
        ("in_miss_zone", np.bool_),
        ("strayed", np.bool_),  # part of the hull cut the gate's plane outside the opening
        ("beyond", np.bool_),  # all of it has been clear of the gate, on the far side
    ],
    align=True,
)

# Where one object stands. Each env has a row of these, with the gate first.
POSE = np.dtype([("origin", *_VEC), ("axes", *_AXES), ("shown", np.bool_)], align=True)
