"""The Mixer (figure 4.3), which lets each scale of the pyramid see its neighbours, and its two ablations."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from representations.models.architecture import EncoderNetwork
from representations.models.layers import Pyramid, conv_block


class Downscaler(nn.ModuleList):
    """Brings every map to one width, with no exchange between them."""

    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__(conv_block(each, width, 1, leaky=True) for each in channels)

    def forward(self, pyramid: Pyramid) -> Pyramid:
        return [layer(level) for layer, level in zip(self, pyramid, strict=True)]


class Mixer(nn.Module):
    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__()
        levels = len(channels)
        self.unify = Downscaler(channels, width)
        self.down = nn.ModuleList(conv_block(width, width, stride=2, leaky=True) for _ in range(levels - 1))
        self.up = nn.ModuleList(conv_block(width, width, 1, leaky=True) for _ in range(levels - 1))
        self.restore = Downscaler([width * (1 + (at > 0) + (at < levels - 1)) for at in range(levels)], width)

    def forward(self, pyramid: Pyramid) -> Pyramid:
        pyramid = self.unify(pyramid)
        parts = [[level] for level in pyramid]
        for at, (fine, coarse) in enumerate(pairwise(pyramid)):
            parts[at].append(functional.interpolate(self.up[at](coarse), size=[int(side) for side in fine.shape[2:]]))
            parts[at + 1].append(self.down[at](fine))
        return self.restore([torch.cat(level, 1) for level in parts])


def build_mixer(network: EncoderNetwork, channels: Sequence[int]) -> tuple[nn.Module, list[int]]:
    """The chosen module, and the channels of the maps that it returns."""
    if network.mixer == "no-mixer":
        return nn.Identity(), list(channels)
    kind = Mixer if network.mixer == "mixer" else Downscaler
    return kind(channels, network.mixer_width), [network.mixer_width] * len(channels)
