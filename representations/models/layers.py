"""Building blocks that the detectors and the object encoders share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

Pyramid = list[Tensor]  # feature maps (N, channels, rows, columns), finest first


def conv_block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, *, leaky: bool = False) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.LeakyReLU(0.1, inplace=True) if leaky else nn.ReLU(inplace=True),
    )


def leaky_block(inputs: int, outputs: int) -> nn.Sequential:
    return conv_block(inputs, outputs, leaky=True)


def mish_block(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(*conv_block(inputs, outputs)[:-1], nn.Mish())


def as_images(frames: Tensor) -> Tensor:
    """Frames (N, H, W, 3) in 0..255 as float images (N, 3, H, W) in 0..1, still channels-last in memory."""
    return frames.permute(0, 3, 1, 2).float() * (1 / 255)


def as_frames(images: Tensor) -> Tensor:
    """The inverse of `as_images`, rounded to uint8."""
    return (images.permute(0, 2, 3, 1).float() * 255).round().clamp(0, 255).byte()


def as_cells(pyramid: Sequence[Tensor]) -> Tensor:
    """(N, cells, channels): every map's cells row by row, finest map first. All per-cell tensors use this order."""
    return torch.cat([level.flatten(2).transpose(1, 2) for level in pyramid], 1)
