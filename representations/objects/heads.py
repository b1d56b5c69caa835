"""From cells to z_what and z_depth, and from z_what back to a patch."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from representations.models.architecture import ObjectNetwork
from representations.models.boxes import take
from representations.models.layers import Pyramid, as_cells, leaky_block


class CellHead(nn.Module):
    """For each map, a stack of 3 × 3 blocks and a 1 × 1 convolution."""

    def __init__(
        self,
        channels: Sequence[int],
        width: int,
        layers: int,
        outputs: int,
        block: Callable[[int, int], nn.Module] = leaky_block,
    ) -> None:
        super().__init__()
        self.levels = nn.ModuleList()
        for inputs in channels:
            blocks = [block(width if at else inputs, width) for at in range(layers)]
            self.levels.append(nn.Sequential(*blocks, nn.Conv2d(width if layers else inputs, outputs, 1)))

    def forward(self, pyramid: Pyramid, cells: Tensor) -> Tensor:
        """(N, K, outputs) at `cells` (N, K)."""
        return take(as_cells([head(level) for head, level in zip(self.levels, pyramid, strict=True)]), cells).float()


class BackgroundHead(nn.Linear):
    """A z_what for the whole frame, from the coarsest map."""

    SIDE = 3

    def __init__(self, channels: int, outputs: int) -> None:
        super().__init__(channels * self.SIDE**2, outputs)

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(functional.adaptive_avg_pool2d(features, self.SIDE).flatten(1)).float()


class PatchDecoder(nn.Module):
    """Transposed convolutions that double a 4 × 4 map, halving its channels, until it has the patch's size."""

    def __init__(self, network: ObjectNetwork) -> None:
        super().__init__()
        doublings = network.patch_size.bit_length() - 3
        widths = [network.decoder_width * 2**at for at in reversed(range(doublings))]
        self.seed = nn.Linear(network.what_size, 4 * 4 * widths[0], bias=False)
        self.layers = nn.Sequential()
        for inputs, outputs in zip(widths, [*widths[1:], 3], strict=True):
            upsample = nn.ConvTranspose2d(inputs, outputs, 4, stride=2, padding=1)
            self.layers.extend([nn.BatchNorm2d(inputs), nn.LeakyReLU(0.1, inplace=True), upsample])

    def forward(self, what: Tensor) -> Tensor:
        """(N, K, D) to (N, K, 3, P, P) in 0..1."""
        grid = self.seed(what.flatten(0, 1)).unflatten(1, (4, 4, -1)).permute(0, 3, 1, 2)
        return torch.sigmoid(self.layers(grid).float()).unflatten(0, what.shape[:2])
