"""Run an exported controller with nothing but onnxruntime and numpy.

python examples/run_controller.py runs/NAME/controller.onnx
"""

import json
import logging
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before the import, or it writes a device id and reports to Microsoft

import numpy as np
import onnxruntime


class Autopilot:
    def __init__(self, path: str) -> None:
        self.session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        self.layout = json.loads(self.session.get_modelmeta().custom_metadata_map["layout"])
        self.state = np.zeros((1, self.layout["state_size"]), np.float32)

    def act(self, frame: np.ndarray, sensors: np.ndarray, reset: bool) -> np.ndarray:
        """Call it every `layout["decision_interval"]` seconds, with `reset` true at the start of each run.

        The graph answers a NaN or an infinity with actions of 0. Send them: raising would leave the last thrust on.
        """
        values = {
            "frames": frame[None],
            "sensors": np.asarray(sensors, np.float32)[None],
            "state": self.state,
            "reset": np.array([reset]),
        }
        actions, self.state = self.session.run(None, {i.name: values[i.name] for i in self.session.get_inputs()})
        if not actions.any():
            readings = zip(self.layout["sensors"], values["sensors"][0], strict=True)
            faults = [f"{name} is {value}" for name, value in readings if not np.isfinite(value)]
            logging.warning("stopped: %s", ", ".join(faults) or "the state or the encoder's features are not finite")
        return actions[0]


if __name__ == "__main__":
    autopilot = Autopilot(sys.argv[1])
    # Open water at a depth of 1 m stands in for the vehicle's camera and sensors.
    frame = np.full((*(autopilot.layout["image_size"] or (0, 0)), 3), (56, 166, 166), np.uint8)
    sensors = np.array([0, 0, 0, 0, 0, 0, 0, 0, 0, 1.0])
    for step in range(5):
        action = autopilot.act(frame, sensors, reset=step == 0)
        print(*(f"{name} {value:+.2f}" for name, value in zip(autopilot.layout["actions"], action, strict=True)))
