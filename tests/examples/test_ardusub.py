"""The examples' own loop, against the simulated vehicle."""

import threading

import numpy as np
import pytest
from pytest import approx

from agents.vehicle.ardusub import Mode
from examples import ardusub
from examples.run_controller import Autopilot
from tests.agents.vehicle.rig import ACTION, Rig, controller

WATER = np.zeros((48, 64, 3), np.uint8)


def test_it_steers_an_armed_vehicle_as_the_policy_asks_and_then_centres_the_sticks(tmp_path):
    autopilot = Autopilot(str(controller(tmp_path / "c.onnx", done_after=3)))
    with Rig("parameters.JS_GAIN_DEFAULT=1").running() as rig:
        address = rig.options[0].partition("=")[2]
        loop = threading.Thread(target=ardusub.fly, args=(autopilot, address, lambda: WATER, 84, 9), daemon=True)
        loop.start()
        rig.until(lambda: rig.pilot._rates["SCALED_IMU"])
        rig.pilot._armed_at, rig.pilot.mode, rig.pilot.armed = rig.vehicle._now, Mode.STABILIZE, True
        loop.join(20)
        rig.until(lambda: not rig.ticks[-1].sticks.any())
    assert rig.steered[-1].moment.action[0] == approx(ACTION, abs=0.003)
    assert rig.ticks[-1].armed
    assert autopilot.state.item() == 3


def test_it_refuses_the_box(tmp_path):
    with pytest.raises(ValueError, match="vehicle=box"):
        ardusub.fly(Autopilot(str(controller(tmp_path / "c.onnx", yaw_rate=None))), "", lambda: WATER, 84, 1)
