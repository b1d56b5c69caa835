"""A controller as an ONNX graph that describes itself."""

import base64
import json
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from agents.model_file import Model
from agents.policy.controller import Controller
from agents.policy.footprint import check_export_fits
from agents.policy.uint8_input import cast_first
from configs.schema import InputError
from envs.batch import ACTIONS, Arrays
from perception.base import Perception
from perception.onnx_forward import session_of
from perception.runners import traced
from sim.vehicles import Rov

TOLERANCE = 1e-3  # on an action


def graph_of(model: Model) -> bytes:
    controller = model.controller
    if controller.perception.reads_true_box:
        raise InputError("vision=oracle reads the simulator's true box, which no vehicle has; it cannot be exported")
    check_export_fits(controller)
    example = _random_inputs(controller, controller.initial_state(2), np.ones(2, bool), np.random.default_rng(0))
    inputs = {name: torch.from_numpy(values) for name, values in example.items()}
    outputs = "actions", "next_state", *["done"] * bool(controller.network.estimator)
    graph = onnx.load_from_string(traced(_WithDone(controller) if "done" in outputs else controller, inputs, outputs))
    for name in ("frames", *controller.layout.cameras[1:]):
        cast_first(graph.graph, name)
    graph.graph.output[0].type.tensor_type.shape.dim[1].dim_value = len(ACTIONS)
    graph.graph.output[1].type.tensor_type.shape.dim[1].dim_value = inputs["state"].shape[1]
    onnx.helper.set_model_props(
        graph, {"layout": json.dumps(_layout(model)), **_detector(controller, inputs["frames"])}
    )
    _check(graph.SerializeToString(), controller)
    return graph.SerializeToString()


class _WithDone(nn.Module):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        actions, state = self.controller(*inputs)
        return actions, state, state[:, -1]


class _Detections(nn.Module):
    def __init__(self, perception: Perception) -> None:
        super().__init__()
        self.perception = perception

    def forward(self, frames: Tensor) -> Tensor:
        return self.perception.detections(frames)


def _detector(controller: Controller, frames: Tensor) -> dict[str, str]:
    """The boxes for a flight's video, as a graph in the metadata: a decision then neither waits for them nor pays."""
    if type(controller.perception).detections is Perception.detections:
        return {}
    graph = traced(_Detections(controller.perception), {"frames": frames}, ["boxes"])
    # Boxes that were worked out beyond torch are traced as constants, which read no frames.
    return {"detector": base64.b64encode(graph).decode()} if onnx.load_from_string(graph).graph.input else {}


def _layout(model: Model) -> dict[str, Any]:
    settings, size = model.settings, model.controller.image_size
    layout = model.controller.layout
    cameras = {key: settings.cameras[key] for key in layout.cameras[1:]}
    return {
        "vision": settings.vision.name,
        "image_size": size,
        "frames": size and "uint8 RGB (batch, height, width, 3)",
        "field_of_view": settings.camera.field_of_view,
        **({"rotation": settings.camera.rotation} if any(settings.camera.rotation) else {}),
        **({"aspect": settings.aspect} if settings.aspect else {}),
        **{key: [f"{field.name} ({field.unit})" for field in fields] for key, fields in layout.readings.items()},
        **{key: each.model_dump(include={"field_of_view", "position", "rotation"}) for key, each in cameras.items()},
        **({"further_inputs": layout.further} if layout.further else {}),
        "signs": "positive pitch is nose down, positive yaw a right turn, and positive roll lifts the right side",
        "state_size": model.controller.initial_state(1).shape[1],
        "reset": "bool (batch,): true at an episode's first decision, where state is ignored",
        "actions": ACTIONS,
        # What a full yaw action asks for, in rad/s. For the box it is a torque.
        "yaw_rate": settings.vehicle.autopilot.yaw_rate if isinstance(settings.vehicle, Rov) else None,
        "decision_interval": settings.scene.decision_interval,
    }


def _random_inputs(controller: Controller, state: Tensor, reset: np.ndarray, random: np.random.Generator) -> Arrays:
    """In the order in which the controller takes them."""

    def drawn(key: str) -> np.ndarray:
        if fields := controller.layout.readings.get(key):
            return random.normal(size=(len(state), len(fields))).astype(np.float32)
        return random.integers(256, size=(len(state), *(controller.image_size or (0, 0)), 3), dtype=np.uint8)

    further = {key: drawn(key) for key in controller.layout.further}
    return {"frames": drawn("image"), "sensors": drawn("sensors"), "state": state.numpy(), "reset": reset, **further}


def _check(graph: bytes, controller: Controller) -> None:
    """Tracing records one path through the code, so try the graph on other inputs and another batch size."""
    session, random, count = session_of(graph), np.random.default_rng(0), 3
    state = controller.initial_state(count)
    for step in range(4):
        inputs = _random_inputs(controller, state, np.arange(count) == step - 1, random)
        expected, state = controller.act(**{**inputs, "state": state})
        try:
            actions = session.run(["actions"], {each.name: inputs[each.name] for each in session.get_inputs()})[0]
        except Exception:  # ONNX Runtime's errors share no base class
            actions = np.nan
        if not np.abs(actions - expected).max() <= TOLERANCE:
            raise InputError("the exported graph does not act as the model does: its perception cannot be traced")
