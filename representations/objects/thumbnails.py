"""A few pixels of the image for every cell. A small detector's features discard colour, which z_what needs."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from representations.layers import Pyramid

GAIN = 8  # brings pixels to about the spread of batch-normalised features


class Shrink(nn.Module):
    """Area averaging as two matrix products: adaptive pooling does not export, and ONNX Runtime pools RGB slowly."""

    rows: Tensor
    columns: Tensor

    def __init__(self, source: Sequence[int], target: Sequence[int]) -> None:
        super().__init__()
        for name, have, want in zip(("rows", "columns"), source, target, strict=True):
            self.register_buffer(name, functional.adaptive_avg_pool1d(torch.eye(have), want), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return self.rows.T @ (images @ self.columns)


class Thumbnails(nn.ModuleList):
    """Appends `side` × `side` RGB pixels to each cell's channels."""

    def __init__(self, image_size: tuple[int, int], shapes: Sequence[tuple[int, int, int]], side: int) -> None:
        sizes = [(rows * side, columns * side) for _, rows, columns in shapes]
        super().__init__(map(Shrink, [image_size, *sizes], sizes))
        self.side = side

    def forward(self, pyramid: Pyramid, images: Tensor) -> Pyramid:
        joined = []
        for shrink, level in zip(self, pyramid, strict=True):
            images = shrink(images)
            pixels = functional.pixel_unshuffle((images - 0.5) * GAIN, self.side).to(level.dtype)
            joined.append(torch.cat([level, pixels.contiguous(memory_format=torch.channels_last)], 1))
        return joined
