"""Between a controller and ArduSub: sticks, readings and pictures.

These open no connection, and need only numpy and Pillow, so they fit pymavlink, MAVSDK or ROS alike.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

GRAVITY = 9.80665
FULL_STICK = 400  # µs from a channel's centre, at a pilot gain of 100 %
FULL_YAW = math.radians(45)  # rad/s at full stick, for each unit of ACRO_YAW_P
PASCALS_PER_METRE = 9800  # of fresh water, as ArduSub reckons
# ArduSub's defaults.
ACRO_YAW_P, RC4_DZ, SURFACE_PRESSURE = 3.375, 40, 101_325


class ManualControl(NamedTuple):
    """The axes of MAVLink's MANUAL_CONTROL, as ArduSub reads them."""

    x: int  # forward, -1000 to 1000
    y: int  # right, -1000 to 1000
    z: int  # up, 0 to 1000, with no thrust at 500
    r: int  # turn right, -1000 to 1000


NEUTRAL = ManualControl(0, 0, 500, 0)


def manual_control(
    action: Sequence[float] | np.ndarray,
    yaw_share: float = 1 / (FULL_YAW * ACRO_YAW_P),
    gain: float = 1.0,
    dead_zone: float = RC4_DZ,
    throttle_gain: float = 1.0,
) -> ManualControl:
    """The sticks that make ArduSub do `action` in Stabilize, as far as they reach.

    Args:
        yaw_share: `layout["yaw_rate"]` over the rate at which the vehicle turns at full stick and full gain. The
            default is for 1 rad/s and ArduSub's default parameters.
        gain: The pilot gain, which scales all four axes.
        dead_zone: Of the yaw channel, in µs.
        throttle_gain: JS_THR_GAIN.
    """
    if not np.isfinite(action).all():
        raise ValueError(f"the action {action} is not finite")
    forward, right, up, yaw = np.clip(action, -1, 1).tolist()
    dead = dead_zone / FULL_STICK
    turn = np.sign(yaw) * (dead + (1 - dead) * abs(yaw) * yaw_share)
    x, y, z, r = np.clip(np.divide([forward, right, up / throttle_gain, turn], gain), -1, 1).tolist()
    return ManualControl(round(1000 * x), round(1000 * y), round(500 + 500 * z), round(1000 * r))


def specific_force(imu: Any) -> np.ndarray:
    """In m/s² forward, right and down, from SCALED_IMU's thousandths of g."""
    return np.array([imu.xacc, imu.yacc, imu.zacc]) * (GRAVITY / 1000)


def depth(pressure: Any, surface_pressure: float = SURFACE_PRESSURE, specific_gravity: float = 1.0) -> float:
    """In metres, from SCALED_PRESSURE2's hPa. `surface_pressure` is in Pa, and sea water's gravity is 1.024."""
    return (100 * pressure.press_abs - surface_pressure) / (PASCALS_PER_METRE * specific_gravity)


def sensors(attitude: Any, specific_force: Sequence[float] | np.ndarray, depth: float) -> np.ndarray:
    """The controller's `sensors`, from the arguments of `sensor_fields`."""
    return np.array(list(sensor_fields(attitude, specific_force, depth).values()), np.float32)


def sensor_fields(attitude: Any, specific_force: Sequence[float] | np.ndarray, depth: float) -> dict[str, float]:
    """The ten readings by name, in the order of `layout["sensors"]`.

    Args:
        attitude: MAVLink's ATTITUDE: `roll`, `pitch`, `yaw` in radians, and `rollspeed`, `pitchspeed`, `yawspeed`.
        specific_force: The accelerometer's mean since the last decision, in m/s² forward, right and down. At rest and
            level it is (0, 0, -9.81).
        depth: Metres below the surface.
    """
    roll, pitch = attitude.roll, attitude.pitch
    vertical = np.array([-math.sin(pitch), math.sin(roll) * math.cos(pitch), math.cos(roll) * math.cos(pitch)])
    forward, right, down = np.add(specific_force, GRAVITY * vertical).tolist()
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


def frame(rgb: np.ndarray, field_of_view: float, layout: Mapping[str, Any], camera: str | None = None) -> np.ndarray:
    """The middle of an undistorted picture, which spans `field_of_view` degrees across, as the controller knows it.

    `camera` is the name of a further camera's input, such as `down_image`.
    """
    (height, width), trained = layout["image_size"], layout[camera] if camera else layout
    focal = rgb.shape[1] / 2 / math.tan(math.radians(field_of_view) / 2)
    half_width = focal * math.tan(math.radians(trained["field_of_view"]) / 2)
    half, middle = np.array([half_width, half_width * height / width]), np.array([rgb.shape[1], rgb.shape[0]]) / 2
    if (half > middle + max(half_width / width / 2, 0.5)).any():  # a frame's sides are rounded to whole pixels
        most = 2 * math.degrees(math.atan(half_width * (middle / half).min() / focal))
        needs = f"camera.field_of_view={math.floor(most + 1e-6)}"
        shaped = f"camera.aspect={rgb.shape[1]}/{rgb.shape[0]}"
        if half[1] / half[0] > middle[1] / middle[0]:  # the height is the shorter
            needs += f", or with camera.field_of_view={min(field_of_view, trained['field_of_view']):g} {shaped}"
        needs = needs.replace("camera.", f"{camera}'s ") if camera else needs
        raise ValueError(
            f"the controller needs a wider view than {rgb.shape[1]} × {rgb.shape[0]} px over {field_of_view:g}° give: "
            f"train it with {needs}"
        )
    half = np.minimum(half, middle)
    return np.asarray(
        Image.fromarray(rgb).resize((width, height), Image.Resampling.BOX, (*middle - half, *middle + half))
    )
