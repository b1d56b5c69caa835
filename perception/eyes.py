"""From a torch `Perception` to the `Eyes` that an env wrapper runs."""

import io
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from configs.schema import InputError
from envs.batch import Arrays
from perception.base import Perception
from perception.onnx_runner import OnnxRunner
from perception.wrapper import Eyes, Run


def eyes_of(perception: Perception, device: torch.device, threads: int = 1) -> Eyes:
    """In ONNX Runtime on a CPU if the perception can be traced, and otherwise in torch on `device`."""
    run: Run
    if perception.traceable and device.type == "cpu":
        names = [*(f"features.{name}" for name in perception.spaces), "next_state"]
        graph = traced(_Flat(perception), example_inputs(perception), names)
        run = OnnxRunner(graph, list(perception.spaces), threads)
    else:
        run = TorchRunner(perception, device)
    state = perception.initial_state(1).cpu().numpy()
    return Eyes(run, perception.image_size, perception.spaces, state, perception.reads_true_box)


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
    if "sensors" in perception.spaces:
        raise InputError(f"{name} may not name a feature 'sensors'")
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


class TorchRunner:
    def __init__(self, perception: Perception, device: torch.device) -> None:
        self._perception, self._device = perception.to(device), device

    @torch.no_grad()
    def __call__(self, frames: np.ndarray, state: np.ndarray, reset: np.ndarray) -> tuple[Arrays, np.ndarray]:
        features, after = self._perception(
            *(torch.from_numpy(each).to(self._device) for each in (frames, state, reset))
        )
        return {name: value.cpu().numpy() for name, value in features.items()}, after.cpu().numpy()
