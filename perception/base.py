"""What a perception is. To add one, subclass `Perception` and name the class in a `vision/NAME.yaml`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor, nn

from envs.settings import EnvSettings

Features = dict[str, Tensor]

BOX = Box(0.0, 1.0, (5,), np.float32)  # confidence, centre x, centre y, width, height


def unbounded(*shape: int) -> Box:
    return Box(-np.inf, np.inf, shape, np.float32)


class Perception(nn.Module, ABC):
    """Turns each frame into named features. RL never trains it.

    The policy reads each entry of `spaces` by its name and form:

    - `box`, the space `BOX`: a detection, joined to the sensors.
    - `objects`, (K, D): a set in no order, each row starting with a `BOX` whose confidence is 0 in an empty slot.
    - uint8 (H, W, 3): pixels for a convolutional network that trains with the policy.
    - anything else: a feature map, normalised and flattened.
    """

    image_size: tuple[int, int] | None  # height and width of the frames it takes; None for no camera
    spaces: dict[str, Box]
    # True if tracing `forward` captures it (no Python branches on data). Workers then run it in ONNX Runtime.
    traceable = False
    reads_true_box = False  # if so, it gets the goal's true box (N, 4) in place of frames

    def initial_state(self, count: int) -> Tensor:
        """(count, S) memory at the start of an episode."""
        return torch.zeros(count, 0)

    @abstractmethod
    def forward(self, frames: Tensor, state: Tensor, reset: Tensor) -> tuple[Features, Tensor]:
        """One step. `frames` is uint8 RGB (N, H, W, 3); where `reset` (N,) is true, `state` must be ignored."""

    def in_shape(self, aspect: float) -> Self:
        """The same perception for frames of about this width over height. By default, its size is fixed."""
        return self

    def aim(self, settings: EnvSettings) -> None:
        """Look for the props of this task, or refuse it."""

    def detections(self, frames: Tensor) -> Tensor:
        """(N, K, 5) boxes to draw over a video of `frames`."""
        return torch.zeros(len(frames), 0, 5)

    def saved(self) -> dict[str, Any]:
        """What a model file keeps of it: tensors and plain values."""
        return {name: value.cpu() for name, value in self.state_dict().items()}

    @classmethod
    def restored(cls, arguments: Mapping[str, Any], saved: Mapping[str, Any]) -> Self:
        perception = cls(**arguments)
        perception.load_state_dict(saved)
        return perception
