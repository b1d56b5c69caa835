"""An exported controller in ONNX Runtime, if it is fit for a vehicle."""

import base64
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from configs.schema import InputError
from perception.onnx_forward import session_of

MAX_BYTES = 2**31


class ExportedController:
    """It carries its memory from one decision to the next."""

    def __init__(self, path: Path) -> None:
        self._session, metadata = _opened(path)
        self.layout: dict[str, Any] = json.loads(metadata["layout"])
        _check_fit(path, self.layout)
        self.interval: float = self.layout["decision_interval"]
        self.fields = [field.partition(" ")[0] for field in self.layout["sensors"]]
        self._detector = session_of(base64.b64decode(metadata["detector"])) if "detector" in metadata else None
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]
        self._state, self._fresh = np.zeros((1, self.layout["state_size"]), np.float32), True
        # The first run is the slowest.
        self.act(np.zeros((*self.layout["image_size"], 3), np.uint8), dict.fromkeys(self.fields, 0.0))
        self.reset()

    def reset(self) -> None:
        self._fresh = True

    def act(self, frame: np.ndarray, readings: Mapping[str, float]) -> tuple[np.ndarray, float]:
        """The action, and the probability that the task is done, which is NaN for a policy that never learnt it."""
        sensors = np.array([[readings[name] for name in self.fields]], np.float32)
        given = {"frames": frame[None], "sensors": sensors, "state": self._state, "reset": np.array([self._fresh])}
        results = self._session.run(None, {name: given[name] for name in self._inputs})
        outputs = dict(zip(self._outputs, results, strict=True))
        self._state, self._fresh = outputs["next_state"], False
        return outputs["actions"][0], float(outputs.get("done", [np.nan])[0])

    def boxes(self, frame: np.ndarray) -> np.ndarray:
        """(K, 5) from its detector, for the video alone."""
        return self._detector.run(None, {"frames": frame[None]})[0][0] if self._detector else np.zeros((0, 5))


def _opened(path: Path) -> tuple[Any, Mapping[str, str]]:
    path = path / "controller.onnx" if (path / "controller.onnx").is_file() else path
    advice = "give the controller.onnx that `python -m agents.export model=NAME` writes"
    if not path.is_file():
        raise InputError(f"there is no controller at {path}; {advice}")
    if path.stat().st_size >= MAX_BYTES:
        raise InputError(f"{path} is past the 2 GiB that an ONNX file can hold; {advice}")
    try:
        session = session_of(path.read_bytes())
    except Exception:  # ONNX Runtime's errors share no base class
        raise InputError(f"{path} is cut off, damaged or not an ONNX file; {advice}") from None
    if "layout" not in (metadata := session.get_modelmeta().custom_metadata_map):
        raise InputError(f"{path} is not a controller; {advice}")
    return session, metadata


def _check_fit(path: Path, layout: Mapping[str, Any]) -> None:
    if not layout["yaw_rate"]:
        raise InputError(
            f"{path} was trained with vehicle=box, which has met no lag or noise, and turns by a torque; "
            "train with a vehicle that has thrusters, such as vehicle=bluerov2"
        )
    if not layout["image_size"]:
        raise InputError(f"{path} was trained with vision={layout['vision']}, and would steer blind")
    if further := layout.get("further_inputs"):
        raise InputError(
            f"{path} also needs {' and '.join(further)}, and agents.fly has only the front camera, the inertial unit "
            "and the depth gauge; train without, or write your own loop as in examples/ardusub.py"
        )
