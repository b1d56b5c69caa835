"""A hand-made controller, and the simulated vehicle in a thread, on free ports of loopback."""

import json
import threading
import time
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import numpy as np
import onnx

from agents.simulate import SIMULATE
from agents.simulation.scoring import fly_options, free_addresses
from agents.simulation.settings import SimulateSettings
from agents.simulation.vehicle import SimulatedVehicle
from configs.saved import restore
from sim.sensors.inertial import INERTIAL

ACTION = 0.2, -0.1, 0.0, 0.25
# So that a busy machine sets off no rule but the one that is being tested.
PATIENT = "limits.video=3", "limits.telemetry=3", "limits.deadline=3"
SMALL = "picture=[120,160]", "fps=25"
LAYOUT = {
    "vision": "basic",
    "image_size": [24, 32],
    "field_of_view": 83.97,
    "sensors": [f"{field.name} ({field.unit})" for field in INERTIAL],
    "state_size": 1,
    "actions": ["forward", "right", "up", "yaw"],
    "yaw_rate": 1.0,
    "decision_interval": 0.2,
}


def controller(path, action=ACTION, done_after=10**6, **layout):
    """It always gives `action`, and counts its decisions."""
    model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 18]>
        steady (float[1, 1] state, bool[1] reset) => (float[1, 4] actions, float[1, 1] next_state, float[1] done) {
            actions = Identity(action)
            before = Where(reset, zero, state)
            next_state = Add(before, one)
            count = ReduceSum<keepdims = 0>(next_state, axis)
            enough = GreaterOrEqual(count, limit)
            done = Cast<to = 1>(enough)
        }""")
    constants = {"action": np.float32([action]), "zero": np.float32(0), "one": np.float32(1)}
    constants |= {"limit": np.float32(done_after), "axis": np.int64([1])}
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.array(v), k) for k, v in constants.items())
    onnx.helper.set_model_props(model, {"layout": json.dumps(LAYOUT | layout)})
    onnx.save(model, path)
    return path


@cache
def _usual():
    return SIMULATE.compose(SMALL)


class Tick(NamedTuple):
    seconds: float | None  # since arming
    sticks: np.ndarray
    piloted: float
    armed: bool
    mode: int
    moment: object


class Rig:
    def __init__(self, *overrides):
        addresses = [f"{key}={value}" for key, value in free_addresses().items()]
        self.settings = SimulateSettings.checked(restore(_usual(), [*addresses, *overrides]))
        self.options, self.ticks = [*fly_options(self.settings), *PATIENT], []

    @contextmanager
    def running(self, seed=0):
        self.vehicle, over = SimulatedVehicle(self.settings), threading.Event()
        self.pilot = pilot = self.vehicle.autopilot

        def serve():
            while True:
                for moment in self.vehicle.episode(seed):
                    state = pilot.sticks.copy(), pilot.piloted, pilot.armed, pilot.mode
                    self.ticks.append(Tick(moment.seconds, *state, moment))
                    if over.is_set():
                        return

        (thread := threading.Thread(target=serve, daemon=True)).start()
        try:
            self.until(lambda: self.ticks)
            yield self
        finally:
            over.set()
            thread.join()
            self.vehicle.close()

    def until(self, condition):
        for _ in range(3000):
            if condition():
                return
            time.sleep(0.01)
        raise TimeoutError

    @property
    def was_starved(self):
        return self.vehicle.most_lag > 0.1

    @property
    def steered(self):
        return [tick for tick in self.ticks if tick.sticks.any()]
