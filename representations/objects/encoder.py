"""The half that SSDIR, RDIR and DetDiff share: a detector says where the objects are, and its features what."""

import copy
from abc import abstractmethod
from typing import NamedTuple, Self

import torch
from torch import Tensor

from configs.schema import InputError
from representations.detectors.detector import Detections, Detector
from representations.models.architecture import EncoderNetwork
from representations.models.encoder import Encoder, ObjectLatents, evaluating
from representations.models.layers import Pyramid, as_images
from representations.objects.mixer import build_mixer
from representations.objects.thumbnails import Thumbnails


class Scene(NamedTuple):
    objects: ObjectLatents
    background: Tensor | None  # (N, D)

    def without(self, chosen: Tensor) -> "Scene":
        """With the `chosen` (N, K) slots emptied."""
        return self._replace(objects=self.objects._replace(present=self.objects.present * ~chosen).blanked())

    def moved(self, chosen: Tensor, centres: Tensor) -> "Scene":
        """With the `chosen` (N, K) slots' boxes at each frame's centre in `centres` (N, 2)."""
        where = self.objects.where
        centres = torch.where(chosen[..., None], centres[:, None], where[..., :2])
        return self._replace(objects=self.objects._replace(where=torch.cat([centres, where[..., 2:]], -1)))


class ObjectEncoder(Encoder):
    """Turns frames into one mixed map for each of the detector's scales. Subclasses add the heads and a decoder."""

    def __init__(self, detector: Detector, network: EncoderNetwork, *, residual: bool = False) -> None:
        """With `residual`, each map also gets the backbone's last map of the same size."""
        super().__init__()
        self.network = network
        self.classes, self.image_size = detector.classes, detector.image_size
        self.selection, self.what_size = network.selection, network.what_size

        self.detector = detector.requires_grad_(not network.frozen_detector)
        self.neck = copy.deepcopy(detector.neck).requires_grad_() if network.cloned_neck else None
        self.thumbnails = Thumbnails(self.image_size, detector.shapes, network.thumbnail) if network.thumbnail else None
        channels = [shape[0] + 3 * network.thumbnail**2 for shape in detector.shapes]
        self.links: dict[int, int] = {}  # from a map of the pyramid to the backbone's map that joins it
        if residual:
            with evaluating(detector):
                trunk = detector.backbone(torch.zeros(1, 3, *self.image_size, device=detector.device))
            by_size = {tuple(level.shape[2:]): at for at, level in enumerate(trunk)}
            self.links = {at: by_size[shape[1:]] for at, shape in enumerate(detector.shapes) if shape[1:] in by_size}
            for at, source in self.links.items():
                channels[at] += trunk[source].shape[1]
        self.mixer, self.channels = build_mixer(network, channels)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.detector.train(mode and not self.network.frozen_detector)
        return self

    def features(self, frames: Tensor) -> tuple[Detections, Pyramid]:
        """The detector's pass over frames (N, H, W, 3), and maps of `channels` whose cells are the detector's."""
        found: Detections = self.detector(frames)
        pyramid = list(found.pyramid if self.neck is None else self.neck(found.trunk))
        for at, source in self.links.items():
            pyramid[at] = torch.cat([pyramid[at], found.trunk[source]], 1)
        return found, self.mixer(pyramid if self.thumbnails is None else self.thumbnails(pyramid, as_images(frames)))

    @abstractmethod
    def infer(self, clips: Tensor, state: Tensor, reset: Tensor) -> tuple[Scene, Tensor]:
        """As `encode_clips`, with the background."""

    def encode_clips(self, clips: Tensor, state: Tensor, reset: Tensor) -> tuple[ObjectLatents, Tensor]:
        scene, state = self.infer(clips, state, reset)
        return scene.objects.blanked(), state

    @property
    def can_draw(self) -> bool:
        return True

    @abstractmethod
    def draw(self, scene: Scene, seed: int = 0) -> Tensor:
        """Images (N, 3, H, W) in 0..1 of the objects that are present. A decoder that samples starts from `seed`."""


def with_decoder(model: Encoder) -> ObjectEncoder:
    """The model, if it can turn latents back into pictures."""
    if isinstance(model, ObjectEncoder) and model.can_draw:
        return model
    if model.kind == "detdiff":
        raise InputError("this detdiff model has no decoder; use the model.pt of a run of model=detdiff")
    raise InputError(f"a {model.kind} model has no decoder; this needs ssdir, ssdir_yolo, rdir or detdiff")
