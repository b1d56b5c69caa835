"""A few pixels of the image for every cell. A small detector's features discard colour, which z_what needs."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from representations.models.layers import Pyramid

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


class Blocks(nn.Module):
    """The mean colours of each cell's `side` × `side` blocks, as one convolution."""

    weight: Tensor
    bias: Tensor

    def __init__(self, block: Sequence[int], side: int) -> None:
        super().__init__()
        choices = torch.eye(3 * side**2).unflatten(1, (3, side, side))
        means = torch.kron(choices, torch.full((1, 1, *block), 1 / math.prod(block)))
        self.register_buffer("weight", GAIN * means, persistent=False)
        self.register_buffer("bias", torch.full((len(means),), -0.5 * GAIN), persistent=False)
        self.cell = [side * each for each in block]

    def forward(self, images: Tensor) -> Tensor:
        return functional.conv2d(images, self.weight, self.bias, self.cell)


class Thumbnails(nn.Module):
    """Appends `side` × `side` RGB pixels to each cell's channels."""

    def __init__(self, image_size: tuple[int, int], shapes: Sequence[tuple[int, int, int]], side: int) -> None:
        super().__init__()
        sizes = [(rows * side, columns * side) for _, rows, columns in shapes]
        steps = list(pairwise([image_size, *sizes]))
        whole = not any(np.mod(*step).any() for step in steps)  # or else the frame must first be shrunk to fit
        self.shrinks = nn.ModuleList(nn.Identity() if whole else Shrink(*step) for step in steps)
        blocks = (np.floor_divide(image_size if whole else size, size).tolist() for size in sizes)
        self.blocks = nn.ModuleList(Blocks(block, side) for block in blocks)

    def forward(self, pyramid: Pyramid, images: Tensor) -> Pyramid:
        joined = []
        for shrink, blocks, level in zip(self.shrinks, self.blocks, pyramid, strict=True):
            images = shrink(images)
            pixels = blocks(images).to(level.dtype)
            joined.append(torch.cat([level, pixels.contiguous(memory_format=torch.channels_last)], 1))
        return joined
