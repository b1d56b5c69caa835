"""The perceptions with no network: nothing, the truth, and the pixels themselves."""

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor

from envs.batch import check_shape
from perception.base import BOX, Features, Perception


class Blind(Perception):
    """The control: whatever it achieves needs no camera."""

    traceable = True

    def __init__(self) -> None:
        super().__init__()
        self.image_size, self.spaces = None, {}

    def forward(self, frames: Tensor, state: Tensor, reset: Tensor) -> tuple[Features, Tensor]:
        return {}, state


class Oracle(Perception):
    """A perfect detector, which sees through fog and costs no rendering."""

    traceable = reads_true_box = True

    def __init__(self) -> None:
        super().__init__()
        self.image_size, self.spaces = None, {"box": BOX}

    def forward(self, frames: Tensor, state: Tensor, reset: Tensor) -> tuple[Features, Tensor]:
        return {"box": torch.cat([(frames[:, 2:3] > 0).float(), frames], 1)}, state


class Pixels(Perception):
    traceable = True

    def __init__(self, image_size: tuple[int, int]) -> None:
        super().__init__()
        self.image_size = check_shape(1, image_size or ())
        self.spaces = {"pixels": Box(0, 255, (*image_size, 3), np.uint8)}

    def forward(self, frames: Tensor, state: Tensor, reset: Tensor) -> tuple[Features, Tensor]:
        return {"pixels": frames}, state
