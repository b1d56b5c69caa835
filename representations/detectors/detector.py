"""The detector interface: pyramid features plus one box and one score vector per cell."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor, nn

from representations.detectors.contrast import LocalContrast
from representations.models.architecture import AnyDetectorNetwork, Selection
from representations.models.boxes import clipped, suppress, take
from representations.models.encoder import Encoder, ObjectLatents, evaluating
from representations.models.layers import Pyramid, as_images


class Detections(NamedTuple):
    """One pass over a batch of frames. Cell i of `boxes` and `scores` is cell i of `as_cells(pyramid)`."""

    trunk: Pyramid  # what the backbone hands to the neck
    pyramid: Pyramid  # what the neck hands to the head
    boxes: Tensor  # (N, cells, 4)
    scores: Tensor  # (N, cells, classes) in 0..1

    def best(self) -> Tensor:
        """(N, 5) confidence, centre x, centre y, width and height of the most confident cell (equation 2.7)."""
        confidence, cell = self.scores.amax(-1).max(1, keepdim=True)
        return torch.cat([confidence, clipped(take(self.boxes, cell)[:, 0])], 1)

    def select(self, selection: Selection) -> tuple[Tensor, Tensor]:
        """The cells (N, K) that pass suppression, and their confidence, which is 0 below the threshold."""
        cells, confidence = suppress(self.boxes, self.scores.amax(-1), selection.slots, selection.overlap)
        return cells, confidence * (confidence >= selection.threshold)

    def objects(self, cells: Tensor, present: Tensor) -> ObjectLatents:
        scores = take(self.scores, cells)
        where = clipped(take(self.boxes, cells))
        return ObjectLatents(where, present, scores, torch.zeros_like(present), scores.argmax(-1))


class Detector(Encoder):
    """A backbone, a neck and a head. The neck is a module of its own so that an object model can clone it."""

    neck: nn.Module

    def __init__(self, network: AnyDetectorNetwork, classes: Sequence[str]) -> None:
        super().__init__()
        self.network = network
        self.kind = network.kind
        self.classes = tuple(classes)
        self.image_size = network.image_size
        self.selection = network.selection
        self.what_size = len(classes)
        self.contrast = LocalContrast(network.image_size, network.local_contrast) if network.local_contrast else None

    def prepared(self, images: Tensor) -> Tensor:
        """What the first layer reads."""
        return self.contrast(images) if self.contrast else self.centred(images)

    def rescaled(self, boxes: Tensor) -> Tensor:
        """For a network that gives sides as fractions of the frames it was trained on, though it judges pixels."""
        if not (trained := self.network.trained_size):
            return boxes
        return boxes * boxes.new_tensor([1, 1, trained[1] / self.image_size[1], trained[0] / self.image_size[0]])

    def centred(self, images: Tensor) -> Tensor:
        return images

    @abstractmethod
    def backbone(self, images: Tensor) -> Pyramid:
        """The neck's inputs, from images (N, 3, H, W) in 0..1, which it passes through `prepared`."""

    @abstractmethod
    def predict(self, pyramid: Pyramid) -> tuple[Tensor, Tensor]:
        """Every cell's box and class scores, in float32."""

    def forward(self, frames: Tensor) -> Detections:
        """Detect in frames (N, H, W, 3), RGB in 0..255."""
        trunk = self.backbone(as_images(frames))
        pyramid = self.neck(trunk)
        return Detections(trunk, pyramid, *self.predict(pyramid))

    def encode_clips(self, clips: Tensor, state: Tensor, reset: Tensor) -> tuple[ObjectLatents, Tensor]:
        found: Detections = self(clips.flatten(0, 1))
        return found.objects(*found.select(self.selection)).blanked(), state

    def clip_pyramid(self, clips: Tensor) -> Pyramid:
        return self.neck(self.backbone(as_images(clips.flatten(0, 1))))

    @cached_property
    def shapes(self) -> list[tuple[int, int, int]]:
        """The channels, rows and columns of each map of the pyramid."""
        with evaluating(self):
            pyramid = self.clip_pyramid(torch.zeros(1, 1, *self.image_size, 3, device=self.device))
        return [(level.shape[1], level.shape[2], level.shape[3]) for level in pyramid]


class Taps(nn.ModuleList):
    """A neck that runs its layers one after another from the last map. Its outputs are the last `keep` maps."""

    def __init__(self, layers: Sequence[nn.Module], keep: int) -> None:
        super().__init__(layers)
        self.keep = keep

    def forward(self, trunk: Pyramid) -> Pyramid:
        maps = list(trunk)
        for layer in self:
            maps.append(layer(maps[-1]))
        return maps[-self.keep :]
