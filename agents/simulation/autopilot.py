"""ArduSub as its MAVLink messages show it: arming, modes, sticks, parameters, streams and failsafes.

It uses none of `agents.vehicle.conversions`' arithmetic, so that a mistake there is not made here too.
"""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from agents.vehicle.ardusub import Mode, Parameters, mavlink
from configs.schema import InputError

SYSTEM, COMPONENT = 1, mavlink.MAV_COMP_ID_AUTOPILOT1
G = 9.80665
# In Hz, until something else is asked for. SCALED_IMU comes only then.
STREAMS = {"HEARTBEAT": 1, "ATTITUDE": 10, "VFR_HUD": 10, "RAW_IMU": 2, "SCALED_IMU": 0}
STREAMS |= {"SCALED_PRESSURE": 2, "SCALED_PRESSURE2": 2, "NAMED_VALUE_FLOAT": 2}
CHANNELS = 5, 6, 3, 4  # of forward, right, up and yaw
CENTRE, THROW = 1500, 400  # µs
STATION_TIMEOUT = 5.0  # s
CLIMB, HOLDING = 1.0, (1.5, 1.0)  # m/s at full stick in Depth Hold; thrust for each metre, and each m/s, of error
MOST_AT_ONCE = 500


class Autopilot:
    def __init__(self, link: Any, parameters: Parameters, firmware: str) -> None:
        self._link, self.parameters, self._firmware = link, parameters, tuple(map(int, firmware.split(".")))
        self._gain, self._rates = parameters.JS_GAIN_DEFAULT, dict[str, float](STREAMS)
        self._due = dict.fromkeys(STREAMS, 0.0)
        self.armed, self.mode = False, Mode.MANUAL
        self.sticks = np.zeros(len(CHANNELS))  # µs from the centre
        self.piloted = self._heard = -math.inf  # when sticks last came, and anything from the ground station
        self._armed_at, self._held_depth, self._faults = 0.0, math.nan, set[str]()

    def update(self, now: float, readings: Mapping[str, float], faults: Collection[str]) -> None:
        """Answer what has come, and send what is due. `readings` are the twin's `sensors` by name."""
        self._faults = set(faults)
        for _ in range(MOST_AT_ONCE):
            if (message := self._link.recv_msg()) is None:
                break
            if getattr(message, "target_system", 0) in (0, SYSTEM):
                self._handle(message, now)
        self._fail_safe(now)
        for name, rate in self._rates.items():
            if rate and now >= self._due[name] - 1e-3:
                self._due[name] = max(self._due[name] + 1 / rate, now)
                self._send(name, now, readings)

    def demand(self, depth: float, climb: float) -> np.ndarray:
        """Forward, right and up as shares of full thrust, and the rate of turn in rad/s."""
        forward, right, up, _ = self.sticks / THROW * self.armed
        dead = 0 if self.mode == Mode.MANUAL else self.parameters.dead_zone(self._gain, self._firmware)
        beyond = math.copysign(max(abs(self.sticks[3]) - dead, 0), self.sticks[3]) / (THROW - dead)
        if self.mode != Mode.ALT_HOLD or abs(up) > 0.1 or math.isnan(self._held_depth):
            self._held_depth = depth
        if self.mode in (Mode.ALT_HOLD, Mode.SURFACE):
            wanted = CLIMB / 2 if self.mode == Mode.SURFACE else CLIMB * up * (abs(up) > 0.1)
            up = np.clip(np.dot(HOLDING, (depth - self._held_depth, wanted - climb)), -1, 1) * self.armed
        return np.array([forward, right, up, math.radians(45 * self.parameters.ACRO_YAW_P) * beyond * self.armed])

    def disarm(self, why: str) -> None:
        if self.armed:
            self._link.mav.statustext_send(mavlink.MAV_SEVERITY_CRITICAL, why.encode())
        self.armed, self.sticks[:] = False, 0

    def _fail_safe(self, now: float) -> None:
        known = self.parameters
        if known.FS_PILOT_INPUT and now - max(self.piloted, self._armed_at) > known.FS_PILOT_TIMEOUT:
            self.sticks[:] = 0
            if known.FS_PILOT_INPUT == 2:
                self.disarm("Lost manual control")
        if now - max(self._heard, self._armed_at) > STATION_TIMEOUT:
            self.disarm(f"MYGCS: {known.SYSID_MYGCS}, heartbeat lost")

    def _handle(self, message: Any, now: float) -> None:
        kind, names = message.get_type(), list(Parameters.model_fields)
        if kind in ("HEARTBEAT", "MANUAL_CONTROL", "RC_CHANNELS_OVERRIDE"):
            if message.get_srcSystem() == self.parameters.SYSID_MYGCS:
                self._heard = now
                self._take_sticks(message, now)
        elif kind == "COMMAND_LONG":
            self._link.mav.command_ack_send(message.command, self._obey(message, now))
        elif kind == "SET_MODE":
            self._choose(message.custom_mode)
        elif kind == "REQUEST_DATA_STREAM" and message.req_stream_id == mavlink.MAV_DATA_STREAM_ALL:
            usual = [name for name, rate in STREAMS.items() if rate > 1]
            self._rates |= dict.fromkeys(usual, message.req_message_rate * bool(message.start_stop))
        elif kind.startswith("PARAM_") and "parameters_lost" not in self._faults:
            for index, name in enumerate(names):
                if kind == "PARAM_SET" and message.param_id == name:
                    self._set(name, message.param_value)
                asked = kind == "PARAM_REQUEST_READ" and message.param_index == index
                if asked or kind == "PARAM_REQUEST_LIST" or getattr(message, "param_id", None) == name:
                    value, real = getattr(self.parameters, name), mavlink.MAV_PARAM_TYPE_REAL32
                    self._link.mav.param_value_send(name.encode(), value, real, len(names), index)

    def _set(self, name: str, value: float) -> None:
        try:
            self.parameters = Parameters.checked(self.parameters.model_dump() | {name: value})
        except InputError:
            self._link.mav.statustext_send(mavlink.MAV_SEVERITY_WARNING, f"{name} is out of range".encode())

    def _take_sticks(self, message: Any, now: float) -> None:
        if message.get_type() == "MANUAL_CONTROL" and message.target == SYSTEM:
            up = (message.z - 500) * 2 * self.parameters.JS_THR_GAIN
            sticks = 0.4 * self._gain * np.array([message.x, message.y, up, message.r])
        elif message.get_type() == "RC_CHANNELS_OVERRIDE":  # 0 releases a channel, and 65535 leaves it as it is
            pulses = np.array([getattr(message, f"chan{channel}_raw") or CENTRE for channel in CHANNELS])
            sticks = np.where(pulses == 65535, self.sticks, pulses - CENTRE)
        else:
            return
        self.sticks, self.piloted = sticks.clip(-THROW, THROW).astype(float), now

    def _obey(self, order: Any, now: float) -> int:
        if order.command == mavlink.MAV_CMD_COMPONENT_ARM_DISARM:
            self._armed_at, self.armed = self._armed_at if self.armed else now, order.param1 == 1
        elif order.command == mavlink.MAV_CMD_DO_SET_MODE:
            return self._choose(order.param2)
        elif order.command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            name = getattr(mavlink.mavlink_map.get(order.param1), "msgname", None)
            if name not in STREAMS or name == "NAMED_VALUE_FLOAT":
                return mavlink.MAV_RESULT_DENIED
            self._rates[name] = 1e6 / order.param2 if order.param2 > 0 else STREAMS[name] * (order.param2 == 0)
            self._due[name] = min(self._due[name], now)
        elif (order.command, order.param1) == (
            mavlink.MAV_CMD_REQUEST_MESSAGE,
            mavlink.MAVLINK_MSG_ID_AUTOPILOT_VERSION,
        ):
            version = int.from_bytes([*self._firmware, mavlink.FIRMWARE_VERSION_TYPE_OFFICIAL])
            self._link.mav.autopilot_version_send(0, version, 0, 0, 0, *[bytes(8)] * 3, 0, 0, 0)
        else:
            return mavlink.MAV_RESULT_UNSUPPORTED
        return mavlink.MAV_RESULT_ACCEPTED

    def _choose(self, mode: float) -> int:
        if mode not in tuple(Mode):
            return mavlink.MAV_RESULT_FAILED
        self.mode = Mode(int(mode))
        return mavlink.MAV_RESULT_ACCEPTED

    def _send(self, name: str, now: float, readings: Mapping[str, float]) -> None:
        mav, faults, boot, known = self._link.mav, self._faults, int(1000 * now) % 2**32, self.parameters
        # MAVLink's body frame is forward, right, down, and the twin's right, up, forward.
        roll, pitch, yaw = np.radians([-readings["roll"], -readings["pitch"], readings["yaw"]])
        rates = np.array([-readings["roll_rate"], -readings["pitch_rate"], readings["yaw_rate"]])
        if name == "HEARTBEAT":
            base = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | mavlink.MAV_MODE_FLAG_SAFETY_ARMED * self.armed
            state = mavlink.MAV_STATE_ACTIVE if self.armed else mavlink.MAV_STATE_STANDBY
            state = mavlink.MAV_STATE_CRITICAL if "leak" in faults else state
            mav.heartbeat_send(mavlink.MAV_TYPE_SUBMARINE, mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA, base, self.mode, state)
        elif "telemetry_lost" in faults:
            return
        elif name == "ATTITUDE":
            mav.attitude_send(boot, math.nan if "attitude_nan" in faults else roll, pitch, yaw, *rates)
        elif name in ("SCALED_IMU", "RAW_IMU"):
            moving = readings["acceleration_forward"], readings["acceleration_right"], -readings["acceleration_up"]
            held_up = math.sin(pitch), -math.cos(pitch) * math.sin(roll), -math.cos(pitch) * math.cos(roll)
            values = (1000 * np.r_[np.divide(moving, G) + held_up, rates, 0, 0, 0]).clip(-32767, 32767).round()
            send, stamp = (mav.scaled_imu_send, boot) if name == "SCALED_IMU" else (mav.raw_imu_send, 1000 * boot)
            send(stamp, *map(int, values))
        elif name == "SCALED_PRESSURE":  # the air inside the hull
            mav.scaled_pressure_send(boot, 1005, 0, 3000)
        elif name == "SCALED_PRESSURE2" and "depth_lost" not in faults:
            pascals = known.BARO2_GND_PRESS + 9800 * known.BARO_SPEC_GRAV * readings["depth"]
            mav.scaled_pressure2_send(boot, pascals / 100, 0, 2000)
        elif name == "VFR_HUD":
            mav.vfr_hud_send(0, 0, round(readings["yaw"]) % 360, 0, -readings["depth"], 0)
        elif name == "NAMED_VALUE_FLOAT":
            mav.named_value_float_send(boot, b"PilotGain", self._gain)
