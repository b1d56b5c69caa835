"""Between an exported controller and a vehicle that runs ArduSub: see docs/vehicle.md.

These only convert. They open no connection, so they fit pymavlink, MAVSDK or ROS alike.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

GRAVITY = 9.80665


class ManualControl(NamedTuple):
    """The axes of MAVLink's MANUAL_CONTROL, as ArduSub reads them."""

    x: int  # forward, -1000 to 1000
    y: int  # right, -1000 to 1000
    z: int  # up, 0 to 1000, with no thrust at 500
    r: int  # turn right, -1000 to 1000


def manual_control(action: Sequence[float], yaw_share: float = 1.0) -> ManualControl:
    """`yaw_share` is the controller's `layout["yaw_rate"]` over the rate at which the vehicle turns with r = 1000."""
    if not np.isfinite(action).all():
        raise ValueError(f"the action {action} is not finite")
    forward, right, up, yaw = np.clip(action, -1, 1).tolist()
    turn = min(max(yaw * yaw_share, -1), 1)
    return ManualControl(round(1000 * forward), round(1000 * right), round(500 + 500 * up), round(1000 * turn))


def sensors(attitude: Any, specific_force: Sequence[float], depth: float) -> np.ndarray:
    """The controller's `sensors`, from the arguments of `sensor_fields`."""
    return np.array(list(sensor_fields(attitude, specific_force, depth).values()), np.float32)


def sensor_fields(attitude: Any, specific_force: Sequence[float], depth: float) -> dict[str, float]:
    """The ten readings by name, in the order of `layout["sensors"]`.

    Args:
        attitude: MAVLink's ATTITUDE: `roll`, `pitch`, `yaw` in radians, and `rollspeed`, `pitchspeed`, `yawspeed`.
        specific_force: The accelerometer's mean since the last decision, in m/s² forward, right and down. At rest and
            level it is (0, 0, -9.81).
        depth: Metres below the surface.
    """
    roll, pitch = attitude.roll, attitude.pitch
    vertical = np.array([-math.sin(pitch), math.sin(roll) * math.cos(pitch), math.cos(roll) * math.cos(pitch)])
    forward, right, down = np.add(specific_force, GRAVITY * vertical)
    return {
        "acceleration_right": right,
        "acceleration_up": -down,
        "acceleration_forward": forward,
        "pitch_rate": -attitude.pitchspeed,
        "yaw_rate": attitude.yawspeed,
        "roll_rate": -attitude.rollspeed,
        "pitch": -math.degrees(pitch),
        "yaw": math.degrees(attitude.yaw),
        "roll": -math.degrees(roll),
        "depth": max(depth, 0) if math.isfinite(depth) else depth,  # the controller must see a broken reading, to stop
    }


def frame(rgb: np.ndarray, field_of_view: float, layout: dict[str, Any], camera: str | None = None) -> np.ndarray:
    """The middle of an undistorted picture, which spans `field_of_view` degrees across, as the controller knows it.

    `camera` is the name of a further camera's input, such as `down_image`.
    """
    (height, width), trained = layout["image_size"], layout[camera] if camera else layout
    focal = rgb.shape[1] / 2 / math.tan(math.radians(field_of_view) / 2)
    half_width = focal * math.tan(math.radians(trained["field_of_view"]) / 2)
    half, middle = np.array([half_width, half_width * height / width]), np.array([rgb.shape[1], rgb.shape[0]]) / 2
    if (half > middle + max(half_width / width / 2, 0.5)).any():  # a frame's sides are rounded to whole pixels
        most = 2 * math.degrees(math.atan(half_width * (middle / half).min() / focal))
        needs = f"camera.field_of_view={math.floor(most)}"
        if half[0] <= middle[0] + 0.5:  # only the height is short
            needs += f", or with camera.aspect={rgb.shape[1]}/{rgb.shape[0]}"
        needs = needs.replace("camera.", f"{camera}'s ") if camera else needs
        raise ValueError(f"the controller needs a wider view: train it with {needs}")
    half = np.minimum(half, middle)
    return np.asarray(
        Image.fromarray(rgb).resize((width, height), Image.Resampling.BOX, (*middle - half, *middle + half))
    )
