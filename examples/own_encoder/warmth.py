"""An encoder of your own: how much redder than the water each part of the frame is.

PYTHONPATH=examples/own_encoder python -m agents.train --config-dir examples/own_encoder vision=warmth
"""

from torch import Tensor
from torch.nn import functional

from perception.base import Features, Perception, unbounded


class Warmth(Perception):
    traceable = True  # `forward` has no Python branches on data, so workers can run it in ONNX Runtime

    def __init__(self, grid: int) -> None:
        super().__init__()
        self.image_size = (8 * grid, 8 * grid)
        self.spaces = {"warmth": unbounded(grid, grid)}

    def forward(self, frames: Tensor, state: Tensor, reset: Tensor) -> tuple[Features, Tensor]:
        warmth = frames[:, None, :, :, 0].float() - frames[:, None, :, :, 1].float()
        contrast = warmth - functional.avg_pool2d(warmth, 3, 1, 1, count_include_pad=False)
        return {"warmth": functional.max_pool2d(contrast, 8)[:, 0] / 8}, state
