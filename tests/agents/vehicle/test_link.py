"""Hand-made messages over a serial port, as from an autopilot on USB."""

import os
import time
import tty

import pytest
from pytest import approx

from agents.vehicle.ardusub import Mode, Parameters, mavlink
from agents.vehicle.link import Link
from configs.schema import InputError

ARDUSUB = mavlink.MAV_TYPE_SUBMARINE, mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA
ARMED = mavlink.MAV_MODE_FLAG_SAFETY_ARMED


@pytest.fixture
def wire():
    """The link, the vehicle's end, another component's, and a function that takes in what they have sent."""
    far, near = os.openpty()
    tty.setraw(near)
    link = Link(os.ttyname(near), Parameters(), False, print, len)

    def received(now):
        time.sleep(0.02)
        link.receive(now)
        return link.telemetry

    with os.fdopen(far, "r+b", buffering=0) as file:
        vehicle, other = mavlink.MAVLink(file, 3, 1), mavlink.MAVLink(file, 3, 194)
        other.heartbeat_send(mavlink.MAV_TYPE_ONBOARD_CONTROLLER, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, 0)
        vehicle.heartbeat_send(*ARDUSUB, ARMED, Mode.STABILIZE, 0)
        assert received(0).armed
        yield link, vehicle, other, received
        link.close()
    os.close(near)


def test_only_the_autopilot_counts_and_its_briefest_change_of_mode_is_seen(wire):
    _, vehicle, other, received = wire
    other.heartbeat_send(*ARDUSUB, 0, Mode.SURFACE, 0)
    for mode in (Mode.MANUAL, Mode.STABILIZE):
        vehicle.heartbeat_send(*ARDUSUB, ARMED, mode, 0)
    assert [received(now).mode for now in (1, 2)] == [Mode.MANUAL, Mode.STABILIZE]


def test_the_acceleration_is_the_mean_of_a_decision_and_the_rest_is_the_latest(wire):
    link, vehicle, _, received = wire
    for now, forward in ((1.0, 900), (1.1, 100), (1.2, 300)):
        vehicle.attitude_send(0, 0, 0, now, 0, 0, 0)
        vehicle.scaled_imu_send(0, forward, 0, -1000, *[0] * 6)
        vehicle.scaled_pressure2_send(0, 1013.25 + 98 * now, 0, 0)
        vehicle.scaled_pressure_send(0, 1500, 0, 0)
        received(now)
    readings = link.readings(since=1.05)
    assert [readings[name] for name in ("acceleration_forward", "yaw", "depth")] == approx(
        [1.961, 68.75, 1.2], abs=0.01
    )


def test_the_live_gain_and_the_firmwares_own_names_shape_the_sticks(wire):
    link, vehicle, _, received = wire
    assert link.sticks([0.2, 0, 0, 0.01], 1) == (400, 0, 500, 207)
    vehicle.named_value_float_send(0, b"PilotGain", 0.25)
    vehicle.autopilot_version_send(0, 0x040101FF, 0, 0, 0, *[bytes(8)] * 3, 0, 0, 0)
    for name, value in ((b"MAV_GCS_SYSID", 9), (b"SYSID_MYGCS", float("nan")), (b"RC4_DZ", 80)):
        vehicle.param_value_send(name, value, mavlink.MAV_PARAM_TYPE_REAL32, 1, 0)
    assert not received(1).holds_input
    assert (link.parameters.SYSID_MYGCS, link.sticks([0.2, 0, 0, 0.01], 1)) == (9, (800, 0, 500, 214))
    vehicle.named_value_float_send(0, b"InputHold", 1)
    assert received(2).holds_input
    vehicle.param_value_send(b"ACRO_YAW_P", 0, mavlink.MAV_PARAM_TYPE_REAL32, 1, 0)
    with pytest.raises(InputError, match="the vehicle has ACRO_YAW_P=0"):
        received(3)
