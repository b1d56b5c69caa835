"""What both ends of the link know of ArduSub: its modes, its parameters, and how a connection is opened."""

import os
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from agents.vehicle import conversions
from configs.schema import InputError, Settings

os.environ["MAVLINK20"] = "1"  # read at the import. MAVLink 2 also understands 1

from pymavlink import mavutil

mavlink: Any = mavutil.mavlink
LOOPBACK = "127.0.0.1"
SCALES_DEAD_ZONE = (4, 1, 1)  # the firmware from which the pilot gain shrinks the dead zone too
# What other versions of the firmware call some parameters.
ALIASES = {"MAV_GCS_SYSID": "SYSID_MYGCS", "GND_ABS_PRESS2": "BARO2_GND_PRESS", "GND_SPEC_GRAV": "BARO_SPEC_GRAV"}


class Mode(IntEnum):
    STABILIZE = 0
    ALT_HOLD = 2
    SURFACE = 9
    MANUAL = 19


def mode_name(mode: int) -> str:
    return mavutil.mode_mapping_sub.get(mode, f"mode {mode}").replace("ALT_", "DEPTH ").title()


class Parameters(Settings):
    """Those that matter here, with ArduSub's defaults."""

    SYSID_MYGCS: Annotated[int, Field(ge=1, le=255)] = 255  # the only system whose sticks count
    JS_GAIN_DEFAULT: Annotated[float, Field(ge=0.099, le=1)] = 0.5
    JS_THR_GAIN: Annotated[float, Field(ge=0.1, le=4)] = 1
    RC4_DZ: Annotated[float, Field(ge=0, le=200)] = conversions.RC4_DZ
    ACRO_YAW_P: Annotated[float, Field(ge=0.1, le=10)] = conversions.ACRO_YAW_P
    FS_PILOT_INPUT: Annotated[int, Field(ge=0, le=2)] = 2  # with no sticks: 0 nothing, 1 neutral, 2 disarm
    FS_PILOT_TIMEOUT: Annotated[float, Field(gt=0)] = 3
    BARO2_GND_PRESS: Annotated[float, Field(ge=50_000, le=120_000)] = conversions.SURFACE_PRESSURE
    BARO_SPEC_GRAV: Annotated[float, Field(ge=0.9, le=1.3)] = 1

    def dead_zone(self, gain: float, firmware: tuple[int, ...]) -> float:
        """Of the yaw channel, in µs."""
        return self.RC4_DZ * (gain if firmware >= SCALES_DEAD_ZONE else 1)


def connect(address: str, system: int, component: int) -> Any:
    if Path(address).is_file():  # pymavlink would read it as a log, or run it
        raise InputError(f"mavlink={address} is a file; give an address, as in udpin:{LOOPBACK}:14550, or a device")
    try:
        link = mavutil.mavlink_connection(address, source_system=system, source_component=component)
        if address.startswith((f"udpout:{LOOPBACK}:", "udpout:localhost:")) and os.name != "nt":
            link.port.bind((LOOPBACK, 0))  # or the first packet would open a port on every interface
    except (OSError, OverflowError, ValueError) as error:
        raise InputError(f"cannot open mavlink={address}: {error}") from None
    return link
