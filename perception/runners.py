"""From a torch `Perception` to the `PerceptionRunner` that an env wrapper runs."""

import io
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from configs.schema import InputError
from envs.batch import Arrays
from perception.base import Perception
from perception.onnx_forward import OnnxForward
from perception.wrapper import Forward, PerceptionRunner


def runner_of(perception: Perception, device: torch.device, threads: int = 1) -> PerceptionRunner:
    """In ONNX Runtime on a CPU if the perception can be traced, and otherwise in torch on `device`."""
    forward: Forward
    if perception.traceable and device.type == "cpu":
        names = [*(f"features.{name}" for name in perception.spaces), "next_state"]
        graph = traced(_Flat(perception), example_inputs(perception), names)
        forward = OnnxForward(graph, list(perception.spaces), threads)
        _check_trace(forward, perception)
    else:
        forward = TorchForward(perception, device)
    state = perception.initial_state(1).cpu().numpy()
    return PerceptionRunner(forward, perception.image_size, perception.spaces, state, perception.reads_true_box)


def _check_trace(forward: Forward, perception: Perception, count: int = 3) -> None:
    """Tracing turns whatever leaves torch, and each Python branch, into a constant."""
    if not perception.image_size:
        return
    frames = np.random.default_rng(0).integers(256, size=(count, *perception.image_size, 3), dtype=np.uint8)
    inputs = frames, perception.initial_state(count).numpy(), np.zeros(count, bool)
    expected, _ = TorchForward(perception, torch.device("cpu"))(*inputs)
    try:
        features, _ = forward(*inputs)
        # Rounding may reorder one frame's objects, but a wrong graph is wrong on every frame.
        close = [list(map(_is_close, features[key], value)) for key, value in expected.items()]
    except Exception:  # ONNX Runtime's errors share no base class
        close = [[False]]
    if not np.any(close, 1).all():
        raise InputError(f"{type(perception).__name__} gives other features once traced; set its traceable = False")


def _is_close(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Equality first, since `allclose` makes several float64 copies, and a feature may be a whole frame."""
    return np.array_equal(ours, theirs) or np.allclose(ours, theirs, 1e-2, 1e-2)


def example_inputs(perception: Perception, count: int = 2) -> dict[str, Tensor]:
    if perception.image_size:
        frames = torch.zeros(count, *perception.image_size, 3, dtype=torch.uint8)
    else:
        frames = torch.zeros(count, 4 if perception.reads_true_box else 0)
    return {"frames": frames, "state": perception.initial_state(count), "reset": torch.ones(count, dtype=torch.bool)}


def check(perception: Perception) -> None:
    """Refuse a perception whose outputs are not what it declares, before any worker meets it."""
    name = type(perception).__name__
    for attribute in ("image_size", "spaces"):
        if not hasattr(perception, attribute):
            raise InputError(f"{name} must set self.{attribute}")
    for key, space in perception.spaces.items():
        if key == "sensors" or not key.isidentifier() or hasattr(nn.ModuleDict(), key):
            raise InputError(f"{name} may not name a feature '{key}'")
        if key == "box" and space.shape != (5,):
            raise InputError(f"{name}'s box must be 5 values: confidence, centre x, centre y, width and height")
        if key == "objects" and (len(space.shape) != 2 or space.shape[1] < 5):
            raise InputError(f"{name}'s objects must be (K, D), each row starting with a box of 5 values")
        if space.dtype != np.float32 and (space.dtype, len(space.shape), space.shape[-1:]) != (np.uint8, 3, (3,)):
            raise InputError(f"{name}'s {key} must be float32, or uint8 pixels (height, width, 3)")
    inputs = example_inputs(perception)
    with torch.no_grad():
        features, state = perception(*inputs.values())
    declared = {key: (space.shape, str(space.dtype)) for key, space in perception.spaces.items()}
    given = {key: (tuple(value.shape[1:]), str(value.numpy().dtype)) for key, value in features.items()}
    if given != declared:
        raise InputError(f"{name} declares the features {declared} but returns {given}")
    if state.ndim != 2 or state.shape != inputs["state"].shape:
        raise InputError(f"{name} must return a state of the shape of its initial_state, (N, S)")


def traced(module: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str]) -> bytes:
    """The module as an ONNX graph that takes a batch of any size."""
    file = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: {0: "batch"} for name in (*inputs, *outputs)},
            opset_version=18,
            dynamo=False,  # the tracing exporter takes a fraction of a second; the newer one takes many
        )
    return file.getvalue()


class _Flat(nn.Module):
    def __init__(self, perception: Perception) -> None:
        super().__init__()
        self.perception = perception

    def forward(self, frames: Tensor, state: Tensor, reset: Tensor) -> tuple[Tensor, ...]:
        features, state = self.perception(frames, state, reset)
        return *(features[name] for name in self.perception.spaces), state.clone()


class TorchForward:
    def __init__(self, perception: Perception, device: torch.device) -> None:
        self._perception, self._device = perception.to(device), device

    @torch.no_grad()
    def __call__(self, frames: np.ndarray, state: np.ndarray, reset: np.ndarray) -> tuple[Arrays, np.ndarray]:
        features, after = self._perception(
            *(torch.from_numpy(each).to(self._device) for each in (frames, state, reset))
        )
        return {name: value.cpu().numpy() for name, value in features.items()}, after.cpu().numpy()
