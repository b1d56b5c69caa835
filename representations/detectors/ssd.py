"""SSD on a VGG pyramid, with one square default box per cell so that a cell is one candidate object."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from representations.detectors.detector import Detector, Taps
from representations.models.architecture import SsdNetwork
from representations.models.boxes import cell_centres, iou, squared, take
from representations.models.encoder import Targets
from representations.models.layers import Pyramid, as_cells, conv_block

# SSD regresses offsets in these units, which bring centre and size errors to a like scale.
CENTRE_UNIT, SIZE_UNIT = 0.1, 0.2


class Ssd(Detector):
    network: SsdNetwork

    def __init__(self, network: SsdNetwork, classes: Sequence[str]) -> None:
        super().__init__(network, classes)
        self.blocks = nn.ModuleList()
        channels, widths = 3, []
        for index, block in enumerate(network.blocks):
            layers: list[nn.Module] = [nn.MaxPool2d(2, ceil_mode=True)] if network.pooling and index else []
            for position, width in enumerate(block):
                layers.append(conv_block(channels, width, stride=1 if network.pooling or position else 2))
                channels = width
            self.blocks.append(nn.Sequential(*layers))
            widths.append(channels)
        extras = []
        for width in network.extras:
            extras.append(nn.Sequential(conv_block(channels, width, 1), conv_block(width, width, stride=2)))
            widths.append(channels := width)
        levels = len(network.box_sides)
        self.neck = Taps(extras, keep=levels)
        self.heads = nn.ModuleList()
        for width in widths[-levels:]:
            head = nn.Conv2d(width, 4 + 1 + len(classes), 3, padding=1)  # offsets, background, classes
            nn.init.normal_(head.weight, std=0.01)
            head.bias = nn.Parameter(torch.tensor([0.0] * 4 + [5.0] + [0.0] * len(classes)))
            self.heads.append(head)

    def centred(self, images: Tensor) -> Tensor:
        return images - 0.5

    def backbone(self, images: Tensor) -> Pyramid:
        maps = [self.prepared(images)]
        for block in self.blocks:
            maps.append(block(maps[-1]))
        return maps[1:]

    def predict(self, pyramid: Pyramid) -> tuple[Tensor, Tensor]:
        offsets, logits = self._outputs(pyramid)
        defaults = self._default_boxes(pyramid)
        centre = defaults[:, :2] + offsets[..., :2] * (CENTRE_UNIT * defaults[:, 2:])
        size = defaults[:, 2:] * (offsets[..., 2:] * SIZE_UNIT).clamp(max=5).exp()
        return torch.cat([centre, size], -1), logits.softmax(-1)[..., 1:]

    def _outputs(self, pyramid: Pyramid) -> tuple[Tensor, Tensor]:
        outputs = as_cells([head(level) for head, level in zip(self.heads, pyramid, strict=True)]).float()
        return outputs[..., :4], outputs[..., 4:]

    def _default_boxes(self, pyramid: Pyramid) -> Tensor:
        """(cells, 4)"""
        boxes = [
            functional.pad(cell_centres(level), (0, 2), value=side)
            for level, side in zip(pyramid, self.network.box_sides, strict=True)
        ]
        return self.rescaled(squared(torch.cat(boxes), self.network.trained_size or self.image_size))

    def _match(self, defaults: Tensor, targets: Targets) -> tuple[Tensor, Tensor]:
        """For each cell (N, cells): the object that it overlaps most, and whether it answers for that object."""
        # A thin object overlaps no square well, so its enclosing square is matched in its place.
        squares = squared(targets.boxes, self.image_size)[:, None]
        real = targets.classes[:, None] >= 0
        # A small object lies wholly inside several default boxes; the nearest centre breaks the tie.
        distance = (defaults[:, None, :2] - squares[..., :2]).square().sum(-1)
        overlap = (iou(defaults[:, None], squares) - 1e-3 * distance).masked_fill(~real, -1)  # (N, cells, M)
        # Every object keeps its best cell, however poor.
        overlap = overlap.scatter_add(1, overlap.argmax(1, keepdim=True), 2.0 * real)
        best, index = overlap.max(-1)
        return index, best >= self.network.match_iou

    def losses(self, clips: Tensor, targets: Targets) -> dict[str, Tensor]:
        pyramid = self.clip_pyramid(clips)
        offsets, logits = self._outputs(pyramid)
        defaults = self._default_boxes(pyramid)
        index, positive = self._match(defaults, targets)
        count = positive.sum().clamp(min=1)

        truth = take(targets.boxes, index)
        centre = (truth[..., :2] - defaults[:, :2]) / (CENTRE_UNIT * defaults[:, 2:])
        size = (truth[..., 2:].clamp(min=1e-4) / defaults[:, 2:]).log() / SIZE_UNIT
        box_errors = functional.smooth_l1_loss(offsets, torch.cat([centre, size], -1), reduction="none").sum(-1)

        wanted = (targets.classes.gather(1, index) + 1) * positive
        errors = functional.cross_entropy(logits.flatten(0, 1), wanted.flatten(), reduction="none").view_as(wanted)
        # Hard negatives are mined over the batch, so that frames with no object teach too.
        negatives = errors[~positive]
        hardest = negatives.topk(min(len(negatives), int(count) * self.network.negatives_per_positive)).values
        return {"box": box_errors[positive].sum() / count, "class": (errors[positive].sum() + hardest.sum()) / count}
