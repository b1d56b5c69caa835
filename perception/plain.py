"""The perceptions with no network: nothing, the truth, and the pixels themselves."""

from collections.abc import Mapping
from typing import Any, Self, cast

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor

from envs.batch import check_shape
from envs.frame_size import shaped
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
    image_size: tuple[int, int]
    traceable = True

    def __init__(self, image_size: tuple[int, int]) -> None:
        super().__init__()
        self.image_size = cast(tuple[int, int], check_shape(1, image_size or ()))
        self.spaces = {"pixels": Box(0, 255, (*image_size, 3), np.uint8)}

    def forward(self, frames: Tensor, state: Tensor, reset: Tensor) -> tuple[Features, Tensor]:
        return {"pixels": frames}, state

    def in_shape(self, aspect: float) -> Self:
        """A size that is not square was chosen for its shape, and stays."""
        return type(self)(shaped(self.image_size, aspect)) if len(set(self.image_size)) == 1 else self

    def saved(self) -> dict[str, Any]:
        return {"image_size": list(self.image_size)}

    @classmethod
    def restored(cls, arguments: Mapping[str, Any], saved: Mapping[str, Any]) -> Self:
        return cls(**{**arguments, **saved})
