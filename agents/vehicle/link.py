"""The MAVLink connection to a vehicle: what it has told, and what it is sent."""

import math
import struct
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from agents.vehicle import conversions
from agents.vehicle.ardusub import ALIASES, Mode, Parameters, connect, mavlink
from agents.vehicle.conversions import ManualControl
from agents.vehicle.supervisor import NEVER, Telemetry
from configs.schema import InputError

# In Hz. Fast heartbeats show a change of mode within a tenth of a second.
RATES = {"HEARTBEAT": 10, "ATTITUDE": 50, "SCALED_IMU": 50, "SCALED_PRESSURE2": 25}
ASKING_INTERVAL, ASKING_TIME = 0.5, 2.0  # s: between requests, and until an unanswered parameter takes its default
MOST_AT_ONCE = 500  # messages in one call, so that a flood cannot starve the supervisor
INPUT_HOLDS = ("InputHold", "RollPitch")


class Link:
    """With `silent`, nothing is ever sent. `say` gets the vehicle's texts, and `keep` each message as in a tlog."""

    def __init__(
        self,
        address: str,
        assumed: Parameters,
        silent: bool,
        say: Callable[[str], None],
        keep: Callable[[bytes], None],
    ) -> None:
        self._link = connect(address, assumed.SYSID_MYGCS, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
        self._link.mav.set_send_callback(self._log)
        self._silent, self._say, self._keep = silent, say, keep
        self.parameters, self.telemetry = assumed, Telemetry()
        self.firmware: tuple[int, ...] = ()
        self.stranger = False  # an autopilot has been heard that is not ArduSub
        self._vehicle: tuple[int, int] | None = None  # its system and component
        self._answers: dict[str, float] = {}
        self._named: dict[str, float] = {}
        self._attitude: Any = None
        self._pressure: Any = None
        self._forces: deque[tuple[float, dict[str, float]]] = deque(maxlen=1000)
        self._found, self._asked, self._beaten = math.inf, NEVER, NEVER

    @property
    def gain(self) -> float:
        """A joystick's buttons change it, and not its parameter."""
        return min(max(self._named.get("PilotGain", self.parameters.JS_GAIN_DEFAULT), 0.1), 1)

    @property
    def unanswered(self) -> list[str]:
        return [name for name in Parameters.model_fields if name not in self._answers]

    def has_asked(self, now: float) -> bool:
        complete = not self.unanswered and bool(self.firmware) and "PilotGain" in self._named
        return complete or self._silent or now - self._found > ASKING_TIME

    def sticks(self, action: np.ndarray, yaw_rate: float) -> ManualControl:
        """`yaw_rate` is what a full yaw action asks for, in rad/s."""
        known, gain = self.parameters, self.gain
        yaw_share = yaw_rate / (conversions.FULL_YAW * known.ACRO_YAW_P)
        dead_zone = known.dead_zone(gain, self.firmware)
        return conversions.manual_control(action, yaw_share, gain, dead_zone, known.JS_THR_GAIN)

    def readings(self, since: float) -> dict[str, float]:
        """The latest, but for the acceleration, which is the mean of what has come `since`."""
        fields = conversions.sensor_fields(self._attitude, (0, 0, 0), self.telemetry.depth)
        recent = [each for at, each in self._forces if at > since] or [self._forces[-1][1]]
        means = (name for name in fields if name.startswith("acceleration"))
        return fields | {name: sum(each[name] for each in recent) / len(recent) for name in means}

    def receive(self, now: float) -> None:
        """Take in what has come, but stop at a change of mode or arming, so that even the briefest one is seen."""
        before = self.telemetry.mode, self.telemetry.armed
        for message in self._messages():
            self._note(message, now)
            if (self.telemetry.mode, self.telemetry.armed) != before:
                break
        if self._pressure:  # here, since a parameter may have come after it
            known = self.parameters
            self._update(depth=conversions.depth(self._pressure, known.BARO2_GND_PRESS, known.BARO_SPEC_GRAV))
        if self._vehicle and not self._silent and now - self._beaten >= 1:
            self._beaten = now
            self._link.mav.heartbeat_send(mavlink.MAV_TYPE_GCS, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, 0)

    def ask(self, now: float) -> None:
        """For the messages and the parameters that are needed. Call it until they have come, since UDP loses some."""
        if self._silent or now - self._asked < ASKING_INTERVAL:
            return
        self._asked, mav = now, self._link.mav
        if not self._vehicle:  # a router that we dial learns our address from this
            mav.heartbeat_send(mavlink.MAV_TYPE_GCS, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, 0)
            return
        for name, rate in RATES.items():
            self._command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, getattr(mavlink, f"MAVLINK_MSG_ID_{name}"), 1e6 / rate)
        if self.has_asked(now):
            return
        if "PilotGain" not in self._named:  # it cannot be asked for by itself
            mav.request_data_stream_send(*self._vehicle, mavlink.MAV_DATA_STREAM_EXTENDED_STATUS, 2, 1)
        self._command(mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAVLINK_MSG_ID_AUTOPILOT_VERSION)
        for name in (*self.unanswered, *(alias for alias, name in ALIASES.items() if name in self.unanswered)):
            mav.param_request_read_send(*self._vehicle, name.encode(), -1)

    def steer(self, sticks: ManualControl) -> None:
        if self._vehicle and not self._silent:
            self._link.mav.manual_control_send(self._vehicle[0], *sticks, 0)

    def stabilize(self) -> None:
        self._command(mavlink.MAV_CMD_DO_SET_MODE, mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, Mode.STABILIZE)

    def arm(self, armed: bool) -> None:
        self._command(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, armed)

    def close(self) -> None:
        self._link.close()

    def _command(self, command: int, first: float, second: float = 0) -> None:
        if self._vehicle and not self._silent:
            self._link.mav.command_long_send(*self._vehicle, command, 0, first, second, 0, 0, 0, 0, 0)

    def _log(self, message: Any) -> None:
        self._keep(struct.pack(">Q", int(time.time() * 1e6)) + message.get_msgbuf())

    def _messages(self) -> Iterator[Any]:
        """The vehicle's own. A router also passes on those of ground stations, cameras and itself."""
        for _ in range(MOST_AT_ONCE):
            if (message := self._link.recv_msg()) is None:
                return
            sender = message.get_srcSystem(), message.get_srcComponent()
            if not self._vehicle and message.get_type() == "HEARTBEAT":
                if (message.type, message.autopilot) == (
                    mavlink.MAV_TYPE_SUBMARINE,
                    mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA,
                ):
                    self._vehicle, self._asked = sender, NEVER
                self.stranger |= message.autopilot != mavlink.MAV_AUTOPILOT_INVALID and not self._vehicle
            if sender == self._vehicle:
                self._log(message)
                yield message

    def _note(self, message: Any, now: float) -> None:
        self._found, kind = min(self._found, now), message.get_type()
        # RAW_IMU has the same units in ArduSub, and is all that comes unasked.
        kind = "SCALED_IMU" if kind == "RAW_IMU" and self._silent else kind
        if kind in RATES:
            if not all(math.isfinite(getattr(message, name)) for name in message.get_fieldnames()):
                self._update(broken={**self.telemetry.broken, kind: now})
            elif kind != "SCALED_IMU" or self._attitude:
                self._update(heard={**self.telemetry.heard, kind: now})
                self._read(kind, message, now)
        elif kind == "PARAM_VALUE":
            self._learn(ALIASES.get(message.param_id, message.param_id), message.param_value)
        elif kind == "NAMED_VALUE_FLOAT" and message.name in ("PilotGain", *INPUT_HOLDS):
            self._named |= {message.name: message.value} if math.isfinite(message.value) else {}
            self._update(holds_input=any(map(self._named.get, INPUT_HOLDS)))
        elif kind == "AUTOPILOT_VERSION":
            self.firmware = tuple(message.flight_sw_version.to_bytes(4, "big")[:3])
        elif kind == "STATUSTEXT":
            self._say(f"the vehicle says: {''.join(filter(str.isprintable, message.text))}")

    def _read(self, kind: str, message: Any, now: float) -> None:
        if kind == "HEARTBEAT":
            armed = bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
            failsafe = message.system_status == mavlink.MAV_STATE_CRITICAL
            self._update(mode=message.custom_mode, armed=armed, failsafe=failsafe)
        elif kind == "ATTITUDE":
            self._attitude = message
        elif kind == "SCALED_IMU":  # gravity comes out at once, by the attitude of that moment
            self._forces.append(
                (now, conversions.sensor_fields(self._attitude, conversions.specific_force(message), 0))
            )
        else:
            self._pressure = message

    def _learn(self, name: str, value: float) -> None:
        if name not in Parameters.model_fields or math.isnan(value):  # NaN is an answer for "no such parameter"
            return
        self._answers[name] = value
        try:
            self.parameters = Parameters.checked(self.parameters.model_dump() | {name: value})
        except InputError as error:
            raise InputError(f"the vehicle has {error}; correct it there") from None
        self._link.mav.srcSystem = self.parameters.SYSID_MYGCS

    def _update(self, **changes: Any) -> None:
        self.telemetry = self.telemetry._replace(**changes)
