"""Run an exported controller with nothing but onnxruntime and numpy.

python examples/run_controller.py runs/NAME/controller.onnx

`ardusub.py` joins this to a vehicle, and `python -m agents.fly` does so under a supervisor.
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
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # idle threads would spin on the cores that the video and the autopilot need
        self.session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self.layout = json.loads(self.session.get_modelmeta().custom_metadata_map["layout"])
        self.state = np.zeros((1, self.layout["state_size"]), np.float32)
        self.done = False  # it holds the task finished, and gives actions of 0 until the next reset
        self.further = self.layout.get("further_inputs", [])
        self.sensors = ["sensors", *(name for name in self.further if not name.endswith("_image"))]

    def fields(self, sensor: str) -> list[str]:
        """The names of the values of `sensors`, or of a further sensor such as `dvl`, in order."""
        return [field.partition(" ")[0] for field in self.layout[sensor]]

    def reading(self, sensor: str, **values: float) -> np.ndarray:
        """A sensor's input, from its values by name."""
        if values.keys() != set(self.fields(sensor)):
            raise ValueError(f"{sensor} takes {', '.join(self.layout[sensor])}, not {', '.join(values)}")
        return np.array([values[name] for name in self.fields(sensor)], np.float32)

    def act(self, frame: np.ndarray, sensors: np.ndarray, reset: bool, **further: np.ndarray) -> np.ndarray:
        """Call it every `layout["decision_interval"]` seconds, with `reset` true at the start of each run.

        `further` has a frame or a reading for each name in `layout["further_inputs"]`, if there is such an entry.
        The graph answers a NaN or an infinity with actions of 0. Send them: raising would leave the last thrust on.
        """
        if further.keys() != set(self.further):
            raise ValueError(f"the controller's further inputs are {self.further}, not {list(further)}")
        given = {"frames": frame, "sensors": sensors, **further}
        given |= {sensor: np.asarray(given[sensor], np.float32) for sensor in self.sensors}
        values = {name: value[None] for name, value in given.items()} | {
            "state": self.state,
            "reset": np.array([reset]),
        }
        results = self.session.run(None, {i.name: values[i.name] for i in self.session.get_inputs()})
        outputs = {each.name: result for each, result in zip(self.session.get_outputs(), results, strict=True)}
        actions, self.state = outputs["actions"], outputs["next_state"]
        self.done = bool(outputs.get("done", [0])[0] >= 0.5)
        actions = actions if np.isfinite(actions).all() else np.zeros_like(actions)  # an older graph passes NaN on
        if not (actions.any() or self.done):
            readings = [pair for each in self.sensors for pair in zip(self.layout[each], given[each], strict=True)]
            faults = [f"{name} is {value}" for name, value in readings if not np.isfinite(value)]
            logging.warning("stopped: %s", ", ".join(faults) or "the state or the encoder's features are not finite")
        return actions[0]


if __name__ == "__main__":
    autopilot = Autopilot(sys.argv[1])
    # Open water at a depth of 1 m stands in for the vehicle's camera and sensors.
    frame = np.full((*(autopilot.layout["image_size"] or (0, 0)), 3), (56, 166, 166), np.uint8)
    at_rest = {sensor: dict.fromkeys(autopilot.fields(sensor), 0.0) for sensor in autopilot.sensors}
    at_rest["sensors"]["depth"] = 1.0
    given = dict.fromkeys(autopilot.further, frame) | {
        name: autopilot.reading(name, **at_rest[name]) for name in at_rest
    }
    for step in range(5):
        action = autopilot.act(frame, reset=step == 0, **given)
        print(*(f"{name} {value:+.2f}" for name, value in zip(autopilot.layout["actions"], action, strict=True)))
