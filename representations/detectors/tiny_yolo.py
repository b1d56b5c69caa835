"""The thesis's single-class TinyYOLO (figure 2.5, equations 2.7 to 2.13), with its two early exits."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from representations.detectors.detector import Detections, Detector, Taps
from representations.models.architecture import TinyYoloNetwork
from representations.models.boxes import cell_centres, iou, take
from representations.models.encoder import Targets
from representations.models.layers import Pyramid, as_cells, as_images, conv_block

ROOT_SCALE = 4  # an absolute error in the root of a side counts as so many cells of offset


class Exits(NamedTuple):
    basic: Tensor  # (N, C, rows, columns) after layer `basic_exit`
    raw: Tensor  # (N, C, rows, columns) after the last layer before the head
    box: Tensor  # (N, 5) confidence, centre x, centre y, width, height


class TinyYolo(Detector):
    """Each cell predicts a confidence, an offset in cells, and the square roots of a width and a height."""

    network: TinyYoloNetwork

    def __init__(self, network: TinyYoloNetwork, classes: Sequence[str]) -> None:
        super().__init__(network, classes)
        layers = []
        for index, (inputs, outputs) in enumerate(zip((3, *network.widths), network.widths, strict=False)):
            halves = index < network.halvings
            layer = conv_block(inputs, outputs, stride=2 if halves and not network.pooling else 1)
            if network.pooling and halves:
                layer.append(nn.MaxPool2d(2))
            elif network.pooling and index == network.halvings:
                layer.extend([nn.ZeroPad2d((0, 1, 0, 1)), nn.MaxPool2d(2, stride=1)])  # pools, but keeps the grid
            layers.append(layer)
        self.early = nn.Sequential(*layers[: network.basic_exit])
        self.neck = Taps(layers[network.basic_exit :], keep=1)
        self.head = nn.Conv2d(network.widths[-1], 5, 1)
        nn.init.zeros_(self.head.weight)
        self.head.bias = nn.Parameter(torch.tensor([-3.0, 0, 0, 0.5, 0.5]))

    def basic(self, frames: Tensor) -> Tensor:
        """The `basic` exit of frames (N, H, W, 3), without running the later layers."""
        return self.backbone(as_images(frames))[0]

    def exits(self, frames: Tensor) -> Exits:
        found: Detections = self(frames)
        return Exits(found.trunk[0], found.pyramid[0], found.best())

    def centred(self, images: Tensor) -> Tensor:
        # A far gate is a few grey levels off the water. Taking out the water's colour leaves that difference.
        return images - images.mean(2, keepdim=True).mean(3, keepdim=True)  # by axis is faster in channels-last

    def backbone(self, images: Tensor) -> Pyramid:
        return [self.early(self.prepared(images))]

    def predict(self, pyramid: Pyramid) -> tuple[Tensor, Tensor]:
        logit, offset, root = self._outputs(pyramid[0])
        return self.rescaled(_boxes(pyramid[0], offset, root)), logit.sigmoid()

    def _outputs(self, features: Tensor) -> tuple[Tensor, ...]:
        with torch.autocast(features.device.type, enabled=False):  # half precision would round boxes to pixels
            return as_cells([self.head(features.float())]).split([1, 2, 2], -1)

    def losses(self, clips: Tensor, targets: Targets) -> dict[str, Tensor]:
        (features,) = self.clip_pyramid(clips)
        logit, offset, root = self._outputs(features)

        # Each cell answers for the nearest object, if that object's centre is within `reach` cells.
        to_objects = (targets.boxes[:, None, :, :2] - cell_centres(features)[:, None]) * _grid(features)
        distance = to_objects.abs().amax(-1).masked_fill(targets.classes[:, None] < 0, torch.inf)  # (N, cells, M)
        nearest, index = distance.min(-1)
        holds = nearest <= self.network.reach
        truth = take(targets.boxes, index)
        true_offset = (truth[..., :2] - cell_centres(features)) * _grid(features)
        true_confidence = iou(_boxes(features, offset, root).detach(), truth)

        misses, wanted = (offset - true_offset, root - truth[..., 2:].sqrt()), true_confidence * holds
        if self.network.errors == "squared":
            position, size = misses[0].square(), misses[1].square()
            doubt = (logit[..., 0].sigmoid() - wanted).square()
        else:  # neither these nor cross-entropy lose their gradient near the truth, or at a confidence near 0
            position, size = misses[0].abs(), ROOT_SCALE * misses[1].abs()
            doubt = functional.binary_cross_entropy_with_logits(logit[..., 0], wanted, reduction="none")

        def summed(errors: Tensor, cells: Tensor) -> Tensor:
            return (errors * cells).sum(1).mean()

        return {
            "position": self.network.coord_weight * summed(position.sum(-1), holds),
            "size": self.network.coord_weight * summed(size.sum(-1), holds),
            "object": summed(doubt, holds),
            "no_object": self.network.noobj_weight * summed(doubt, ~holds),
        }


def _grid(features: Tensor) -> Tensor:
    return torch.tensor([float(features.shape[3]), float(features.shape[2])], device=features.device)


def _boxes(features: Tensor, offset: Tensor, root: Tensor) -> Tensor:
    return torch.cat([cell_centres(features) + offset / _grid(features), root.square()], -1)
