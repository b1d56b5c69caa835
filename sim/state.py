"""The records that describe one env: all that a task needs. A batch is a structured array of them."""

import numpy as np

from sim.sensors.inertial import INERTIAL

_VEC, _AXES = (np.float64, (3,)), (np.float64, (3, 3))

STATE = np.dtype(
    [
        ("position", *_VEC),  # hull centre, world frame, m
        ("axes", *_AXES),  # rows: the hull's right, up and forward
        ("rotation", *_VEC),  # the same as pitch, yaw and roll, in degrees
        ("velocity", *_VEC),  # world frame, m/s
        ("angular_velocity", *_VEC),  # world frame, rad/s
        ("sensors", np.float32, (len(INERTIAL),)),
        ("steps", np.int64),  # physics steps since the reset
        # In contact with anything: in the latest physics step, in the latest decision, and since the reset.
        ("touching", np.bool_),
        ("bumped", np.bool_),
        ("collided", np.bool_),
        ("emerged", np.bool_),  # since the reset
    ],
    align=True,
)

# One prop. Each env has a row of these, in the order of `World.placed`.
PROP = np.dtype(
    [
        ("origin", *_VEC),
        ("axes", *_AXES),  # rows: its x, y and z
        ("shown", np.bool_),
        # The rest are a named prop's triggers, which latch until they are cleared.
        ("in_target_zone", np.bool_),
        ("in_miss_zone", np.bool_),
        ("beyond", np.bool_),  # all of the hull has been clear of it, on the far side
        ("outside", np.uint8),  # bit k: part of the hull has cut its plane outside opening k
        ("side", np.int8),  # 1 if the hull began on the side that its z axis points to, else -1; 0 until it moves
    ],
    align=True,
)
