"""The short way from an exported controller to ArduSub, for a loop of your own: see docs/vehicle.md.

python -m examples.ardusub controller.onnx

It has no supervisor, and takes ArduSub's parameters to be the defaults. `python -m agents.fly` checks all that.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from agents.vehicle.conversions import (
    ACRO_YAW_P,
    FULL_YAW,
    NEUTRAL,
    ManualControl,
    depth,
    frame,
    manual_control,
    sensor_fields,
    sensors,
    specific_force,
)

__all__ = ["ManualControl", "depth", "fly", "frame", "manual_control", "sensor_fields", "sensors", "specific_force"]


def fly(autopilot: Any, address: str, picture: Callable[[], np.ndarray], field_of_view: float, seconds: float) -> None:
    """Steer once a person has armed in Stabilize, at a pilot gain of 100 %. `picture` gives the newest, as RGB."""
    from pymavlink import mavutil

    if not autopilot.layout["yaw_rate"]:
        raise ValueError("a policy that was trained with vehicle=box is not fit for a vehicle")
    link, layout = mavutil.mavlink_connection(address, source_system=255), autopilot.layout  # only 255 may steer
    needed, interval = ("HEARTBEAT", "ATTITUDE", "SCALED_IMU", "SCALED_PRESSURE2"), layout["decision_interval"]
    yaw_share = layout["yaw_rate"] / (FULL_YAW * ACRO_YAW_P)

    def is_ours() -> bool:
        return bool(link.motors_armed()) and link.flightmode == "STABILIZE"

    while not (is_ours() and all(name in link.messages for name in needed)):
        link.wait_heartbeat()
        for name in needed:  # SCALED_IMU comes only when it is asked for
            number, ask = (
                getattr(mavutil.mavlink, f"MAVLINK_MSG_ID_{name}"),
                mavutil.mavlink.MAV_CMD_SET_MESSAGE_INTERVAL,
            )
            link.mav.command_long_send(link.target_system, 1, ask, 0, number, 20_000, 0, 0, 0, 0, 0)
    try:
        start = time.monotonic()
        for step in range(round(seconds / interval)):
            forces = []
            while (left := start + (step + 1) * interval - time.monotonic()) > 0:
                if imu := link.recv_match(type="SCALED_IMU", blocking=True, timeout=left):
                    forces.append(specific_force(imu))
            if autopilot.done or not (forces and is_ours()):
                return
            readings = sensors(link.messages["ATTITUDE"], np.mean(forces, 0), depth(link.messages["SCALED_PRESSURE2"]))
            action = autopilot.act(frame(picture(), field_of_view, layout), readings, reset=step == 0)
            link.mav.heartbeat_send(mavutil.mavlink.MAV_TYPE_GCS, mavutil.mavlink.MAV_AUTOPILOT_INVALID, 0, 0, 0)
            link.mav.manual_control_send(link.target_system, *manual_control(action, yaw_share), 0)
    finally:
        link.mav.manual_control_send(link.target_system, *NEUTRAL, 0)  # or it keeps the last sticks for 3 s
        link.close()


if __name__ == "__main__":
    from examples.run_controller import Autopilot

    autopilot = Autopilot(sys.argv[1])
    # Open water stands in for your camera, so the policy turns on the spot and searches.
    water = np.full((960, 960, 3), (56, 166, 166), np.uint8)
    fly(autopilot, "udpin:127.0.0.1:14550", lambda: water, autopilot.layout["field_of_view"], seconds=5)
