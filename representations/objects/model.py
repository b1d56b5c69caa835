"""SSDIR, SSDIR-YOLO and RDIR as one model: the detector says where, and an autoencoder learns what and depth."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from representations.detectors.detector import Detections, Detector
from representations.models.architecture import ObjectNetwork
from representations.models.boxes import squared
from representations.models.encoder import Targets
from representations.models.layers import as_images
from representations.objects.encoder import ObjectEncoder, Scene
from representations.objects.heads import BackgroundHead, CellHead, PatchDecoder
from representations.objects.sequence import SequenceEncoder
from representations.objects.spatial_transformer import crop, merge_sorted, merge_weighted

DEPTH_WIDTH = 8  # hidden channels of the depth encoder, which has one number to find


class Reconstruction(NamedTuple):
    images: Tensor  # (N, 3, H, W) in 0..1
    patches: Tensor  # (N, K, 3, P, P) what each slot decodes to


class ObjectModel(ObjectEncoder):
    network: ObjectNetwork

    def __init__(self, detector: Detector, network: ObjectNetwork) -> None:
        super().__init__(detector, network)
        self.kind = "rdir" if network.sequence else "ssdir" if network.merge == "weighted" else "ssdir_yolo"
        channels = self.channels
        self.sequence = None
        if network.sequence:
            shapes = [(width, *shape[1:]) for width, shape in zip(channels, detector.shapes, strict=True)]
            self.sequence = SequenceEncoder(network, network.sequence, shapes)
            self.state_size = sum(self.sequence.state_sizes)
            self.clip_length = network.sequence.clip_length
            self.bidirectional = network.sequence.rnn == "bigru"
        self.what = CellHead(channels, network.what_width, network.what_layers, network.what_size)
        self.depth = CellHead(channels, DEPTH_WIDTH, min(network.what_layers, 1), 1)
        self.background = BackgroundHead(channels[-1], network.what_size) if network.background else None
        self.decoder = PatchDecoder(network)
        self.train()

    def infer(self, clips: Tensor, state: Tensor, reset: Tensor, *, sample: bool = False) -> tuple[Scene, Tensor]:
        """As `encode_clips`, with the background. With `sample`, presence is drawn as in training."""
        found, pyramid = self.features(clips.flatten(0, 1))
        if self.sequence is not None:
            pyramid, state = self.sequence(pyramid, state, reset)
        cells, present = self._sample(found) if sample else found.select(self.selection)
        what, depth = self.what(pyramid, cells), self.depth(pyramid, cells)[..., 0]
        objects = found.objects(cells, present)._replace(what=what, depth=depth)
        return Scene(objects, None if self.background is None else self.background(pyramid[-1])), state

    def _sample(self, found: Detections) -> tuple[Tensor, Tensor]:
        """Up to `samples` cells drawn with their confidence (equation 3.3), then `negatives` of the others."""
        confidence = found.scores.amax(-1)
        drawn = torch.rand_like(confidence) < confidence
        order = torch.rand_like(confidence) + drawn
        positives = order.topk(min(self.network.samples, order.shape[1])).indices
        negatives = order.topk(min(self.network.negatives, order.shape[1]), largest=False).indices
        cells = torch.cat([positives, negatives], 1)
        present = torch.cat([drawn.gather(1, positives), ~drawn.gather(1, negatives)], 1).float()
        # Straight through the draw, for a detector that is trained by reconstruction.
        chosen = confidence.gather(1, cells)
        return cells, present * (1 + chosen - chosen.detach())

    def _frame_of(self, where: Tensor) -> Tensor:
        """The box that an object's patch fills."""
        return squared(where, self.image_size) if self.network.square_boxes else where

    def decode(self, scene: Scene, shown: Tensor | None = None) -> Reconstruction:
        """Draw a scene. `shown` (N, K) is each slot's opacity; by default, 1 for every object."""
        objects = scene.objects
        if scene.background is None:
            patches = self.decoder(objects.what)
            behind = patches.new_zeros(1, 1, *self.image_size)
        else:
            decoded = self.decoder(torch.cat([objects.what, scene.background[:, None]], 1))
            patches, behind = decoded[:, :-1], functional.interpolate(decoded[:, -1], self.image_size, mode="bilinear")
        # Sorting has no gradient, so training always merges by the softmax over depth.
        merge = merge_sorted if self.network.merge == "sorted" and not self.training else merge_weighted
        shown = (objects.present > 0).float() if shown is None else shown
        images = merge(patches, self._frame_of(objects.where), objects.depth, shown, behind)
        return Reconstruction(images.expand(len(patches), 3, -1, -1), patches)

    def draw(self, scene: Scene, seed: int = 0) -> Tensor:
        return self.decode(scene).images

    def patch_errors(self, images: Tensor, where: Tensor, patches: Tensor) -> Tensor:
        """(N, K) the mean squared error between each patch and what its box holds."""
        truth = crop(images, self._frame_of(where).detach(), self.network.patch_size)
        return (patches - truth).square().mean((2, 3, 4))

    def losses(self, clips: Tensor, targets: Targets) -> dict[str, Tensor]:
        """Equation 4.1; with `latent_std` and the KL weights, 3.6 for a Gaussian likelihood. Labels are not read."""
        network, images = self.network, as_images(clips.flatten(0, 1))
        (objects, background), _ = self.infer(clips, *self.fresh(clips), sample=True)
        what, depth = (mean + network.latent_std * torch.randn_like(mean) for mean in (objects.what, objects.depth))
        drawn = self.decode(Scene(objects._replace(what=what, depth=depth), background), objects.present)
        present = objects.present.detach()

        def per_object(values: Tensor) -> Tensor:
            return (values * present).sum() / present.sum().clamp(min=1)

        # With a fixed deviation, the KL divergence from N(0, I) is half the squared mean plus a constant.
        return {
            "image": network.image_weight * functional.mse_loss(drawn.images, images),
            "objects": network.object_weight * per_object(self.patch_errors(images, objects.where, drawn.patches)),
            "what_kl": network.what_kl_weight * per_object(objects.what.square().sum(-1) / 2),
            "depth_kl": network.depth_kl_weight * per_object(objects.depth.square() / 2),
        }
