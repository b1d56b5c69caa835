"""Hand-worked messages, on a clock that the test turns."""

import math
from collections import Counter

import numpy as np
import pytest
from pytest import approx

from agents.simulation.autopilot import Autopilot
from agents.vehicle.ardusub import Mode, Parameters, mavlink
from sim.sensors.inertial import INERTIAL


class Bench:
    """Both ends of a link, with no socket between them."""

    def __init__(self, firmware="4.5.3", **parameters):
        self.now, self.sent, self._inbox = 0.0, [], []
        self.readings = {field.name: 0.0 for field in INERTIAL}
        self.mav, self.station, self._reader = (mavlink.MAVLink(self, system, 1) for system in (1, 255, 0))
        self.pilot = Autopilot(self, Parameters(**parameters), firmware)

    def write(self, data):
        message = self._reader.decode(bytearray(data))
        (self.sent if message.get_srcSystem() == 1 else self._inbox).append(message)

    def recv_msg(self):
        return self._inbox.pop(0) if self._inbox else None

    def run(self, seconds=0.02):
        self.sent = []
        for _ in range(round(seconds / 0.02)):
            self.now += 0.02
            self.pilot.update(self.now, self.readings, ())
        return {message.get_type(): message for message in self.sent}

    def order(self, command, *values):
        self.station.command_long_send(1, 1, command, 0, *[*values, *[0] * 7][:7])
        return self.run()["COMMAND_ACK"].result

    def start(self, mode=Mode.STABILIZE):
        assert (
            self.order(mavlink.MAV_CMD_DO_SET_MODE, 1, mode) == self.order(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1) == 0
        )
        return self

    def demand(self, *sticks):
        self.station.manual_control_send(1, *sticks, 0)
        self.run()
        return self.pilot.demand(1, 0).tolist()


@pytest.mark.parametrize(
    ("vehicle", "sticks", "expected"),
    [
        ({"JS_GAIN_DEFAULT": 1}, (1000, -500, 0, 1000), (1, -0.5, -1, 2.651)),
        ({"JS_GAIN_DEFAULT": 1}, (0, 0, 500, -100), (0, 0, 0, 0)),
        ({}, (1000, 400, 750, -480), (0.5, 0.2, 0.25, -2.651 * 76 / 380)),
        ({"firmware": "4.1.0"}, (0, 0, 500, 200), (0, 0, 0, 0)),
        ({"firmware": "4.1.0", "ACRO_YAW_P": 4, "JS_THR_GAIN": 2}, (0, 0, 600, 380), (0, 0, 0.2, math.pi / 10)),
        ({"SYSID_MYGCS": 7}, (1000, 1000, 1000, 1000), (0, 0, 0, 0)),
    ],
)
def test_sticks(vehicle, sticks, expected):
    assert Bench(**vehicle).demand(*sticks) == [0, 0, 0, 0]  # it is disarmed
    assert Bench(**vehicle).start().demand(*sticks) == approx(expected, abs=1e-3)


def test_channels_can_be_overridden_one_by_one():
    bench = Bench().start()
    for pulses in ((0, 0, 1400, 0, 1700, 0), (65535,) * 5 + (1600,)):
        bench.station.rc_channels_override_send(1, 1, *pulses, 0, 0)
    bench.run()
    assert bench.pilot.demand(1, 0) == approx([0.5, 0.25, -0.25, 0])


def test_depth_hold_pushes_back_and_surface_climbs():
    pilot = Bench().start(Mode.ALT_HOLD).pilot
    assert np.sign([pilot.demand(depth, 0)[2] for depth in (1, 1.2, 0.8)]).tolist() == [0, 1, -1]
    assert Bench().start(Mode.SURFACE).pilot.demand(1, 0)[2] > 0
    assert Bench().order(mavlink.MAV_CMD_DO_SET_MODE, 1, 3) == mavlink.MAV_RESULT_FAILED


@pytest.mark.parametrize(("action", "states"), [(2, "AS, ,"), (1, "AS,A,"), (0, "AS,AS,")])
def test_without_sticks_and_then_without_a_station_it_fails_safe(action, states):
    """A is armed, and S is with its sticks still on."""
    bench, seen = Bench(FS_PILOT_INPUT=action).start(), []
    bench.demand(1000, 0, 500, 0)
    for seconds in (2.9, 0.2, 2):
        bench.run(seconds)
        seen.append("A" * bench.pilot.armed + "S" * bool(bench.pilot.sticks.any()))
    assert seen == [each.strip() for each in states.split(",")]


def test_the_imu_comes_only_when_asked_for_and_the_readings_are_in_mavlinks_frame():
    """Nose 30° up, heading east, and gathering speed ahead, to starboard and downwards."""
    bench = Bench()
    bench.readings = dict(zip(bench.readings, (1.961, -2.942, 0.981, -0.2, 0.3, -0.1, -30, 90, 0, 2), strict=True))
    assert "SCALED_IMU" not in bench.run(1)
    assert bench.order(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, mavlink.MAVLINK_MSG_ID_SCALED_IMU, 40_000) == 0
    seen = bench.run(1)
    assert Counter(message.get_type() for message in bench.sent)["SCALED_IMU"] == approx(25, abs=1)
    attitude, imu = seen["ATTITUDE"], seen["SCALED_IMU"]
    assert (attitude.roll, attitude.pitch, attitude.yaw) == approx((0, math.pi / 6, math.pi / 2))
    assert (attitude.rollspeed, attitude.pitchspeed, attitude.yawspeed) == approx((0.1, 0.2, 0.3))
    assert (imu.xacc, imu.yacc, imu.zacc, imu.zgyro) == (600, 200, -566, 300)
    assert (seen["SCALED_PRESSURE2"].press_abs, seen["VFR_HUD"].alt) == (1209.25, -2)
    bench.readings = dict.fromkeys(bench.readings, 0.0) | {"roll": -30}  # the starboard side down
    seen = bench.run(0.2)
    assert (seen["ATTITUDE"].roll, seen["SCALED_IMU"].yacc) == approx((math.pi / 6, -500))


def test_parameters_are_listed_and_set():
    bench = Bench()
    for value, expected in ((0, 0), (999, 0)):
        bench.station.param_set_send(1, 1, b"RC4_DZ", value, mavlink.MAV_PARAM_TYPE_REAL32)
        assert bench.run()["PARAM_VALUE"].param_value == expected
    bench.station.param_request_list_send(1, 1)
    bench.run()
    listed = {each.param_id: each.param_value for each in bench.sent if each.get_type() == "PARAM_VALUE"}
    assert listed == Parameters(RC4_DZ=0).model_dump()
