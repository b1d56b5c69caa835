"""DetDiff (section 5.3): Gaussian latents at the detector's cells, learnt through a latent diffusion model."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional

from configs.schema import InputError
from representations.detectors.detector import Detections, Detector
from representations.models import hub
from representations.models.architecture import DetDiffNetwork
from representations.models.boxes import cell_centres, corners, suppress
from representations.models.encoder import Targets
from representations.models.layers import Pyramid, as_images, mish_block
from representations.objects.encoder import ObjectEncoder, Scene
from representations.objects.heads import BackgroundHead, CellHead

if TYPE_CHECKING:
    from representations.diffusion.decoder import LatentDiffusion

# Added to the head's log variance. With the prior's unit noise from the start, the decoder learns to ignore latents.
FIRST_LOG_VARIANCE = -4


class DetDiff(ObjectEncoder):
    kind = "detdiff"
    network: DetDiffNetwork

    def __init__(self, detector: Detector, network: DetDiffNetwork) -> None:
        super().__init__(detector, network, residual=True)
        size = network.what_size
        self.what = CellHead(self.channels, network.what_width, network.what_layers, 2 * size, mish_block)
        self.background = BackgroundHead(self.channels[-1], size) if network.background else None
        self.decoder: LatentDiffusion | None = None
        if network.decoder:
            hub.require("diffusers")
            from representations.diffusion import decoder

            self.decoder = decoder.LatentDiffusion(network.decoder, self.image_size, size)
            self.network = network.model_copy(update={"decoder": self.decoder.network})
        self.train()

    @property
    def can_draw(self) -> bool:
        return self.decoder is not None

    @property
    def diffusion(self) -> "LatentDiffusion":
        if self.decoder is None:
            raise InputError("this detdiff model has no decoder; use the model.pt of its run, not encoder.pt")
        return self.decoder

    def _scene(self, found: Detections, pyramid: Pyramid, cells: Tensor, present: Tensor) -> tuple[Scene, Tensor]:
        """The scene with each latent at its mean, and the latents' log variances (N, K, D)."""
        mean, log_variance = self.what(pyramid, cells).split(self.what_size, -1)
        background = None if self.background is None else self.background(pyramid[-1])
        return Scene(found.objects(cells, present)._replace(what=mean), background), log_variance + FIRST_LOG_VARIANCE

    def infer(self, clips: Tensor, state: Tensor, reset: Tensor) -> tuple[Scene, Tensor]:
        found, pyramid = self.features(clips.flatten(0, 1))
        return self._scene(found, pyramid, *found.select(self.selection))[0], state

    def draw(self, scene: Scene, seed: int = 0) -> Tensor:
        return self.diffusion.sample(scene, seed)

    def sample_cells(self, found: Detections) -> tuple[Tensor, Tensor, Tensor]:
        """Training's filter: the best `samples` of the cells drawn with their confidence, then a few of the others.

        Returns:
            The cells, and as booleans which slots are filled and which of those hold an object. Each is (N, K).
        """
        network, confidence = self.network, found.scores.amax(-1)
        drawn = torch.rand_like(confidence) < confidence
        best, kept = suppress(found.boxes, confidence * drawn, network.samples, network.sample_overlap)
        count = round(network.negative_share * confidence.shape[1])
        others = (torch.rand_like(confidence) + drawn).topk(count, largest=False).indices
        filled = torch.cat([kept > 0, ~drawn.gather(1, others)], 1)
        return torch.cat([best, others], 1), filled, functional.pad(kept > 0, (0, count))

    def losses(self, clips: Tensor, targets: Targets) -> dict[str, Tensor]:
        """Equation 5.9, each squared norm as a mean, with the KL weight at its full value. Labels are not read."""
        network, frames = self.network, clips.flatten(0, 1)
        shifted, offset = jittered(frames, network.jitter)
        found, pyramid = self.features(shifted)
        found = found._replace(boxes=found.boxes + offset)
        cells, filled, is_object = self.sample_cells(found)
        (objects, background), log_variance = self._scene(found, pyramid, cells, filled.float())
        what = objects.what + (log_variance / 2).exp() * torch.randn_like(log_variance)
        predicted, target = self.diffusion.attempt(as_images(frames), Scene(objects._replace(what=what), background))

        divergence = (objects.what.square() + log_variance.exp() - log_variance - 1).mean(-1) / 2
        losses = {
            "diffusion": functional.mse_loss(predicted, target),
            "kl": network.kl_weight * (divergence * filled).sum() / filled.sum().clamp(min=1),
        }
        if network.object_weight:  # two passes through the decoder, which the ablation is spared
            decode = self.diffusion.autoencoder.decode
            errors = (decode(predicted) - decode(target)).square().mean(1)
            losses["objects"] = network.object_weight * (errors * box_mask(objects.where, is_object, errors)).mean()
        return losses


def jittered(frames: Tensor, most: int) -> tuple[Tensor, Tensor]:
    """Frames (N, H, W, 3) shifted by up to `most` pixels, and what (4,) takes a box in them back to where it was.

    Without it, the encoder's cells line up with the decoder's, and a latent can hold its object's place within a
    cell, which is wrong once the object is moved.
    """
    if not most:
        return frames, torch.zeros(4, device=frames.device)
    (height, width), (down, right) = frames.shape[1:3], torch.randint(-most, most + 1, (2,)).tolist()
    for axis, side, shift in ((1, height, down), (2, width, right)):
        frames = frames.index_select(axis, (torch.arange(side, device=frames.device) + shift).clamp(0, side - 1))
    return frames, torch.tensor([right / width, down / height, 0, 0], device=frames.device)


def box_mask(where: Tensor, shown: Tensor, like: Tensor) -> Tensor:
    """(N, H, W), as `like` is: true at the pixels whose centres lie in any of the `shown` (N, K) boxes (N, K, 4)."""
    low, high = corners(where)
    x, y = cell_centres(like[:, None, :1])[:, 0], cell_centres(like[:, None, :, :1])[:, 1]
    columns, rows = ((low[..., at, None] <= line) & (line < high[..., at, None]) for at, line in enumerate((x, y)))
    return (rows & shown[..., None]).float().transpose(1, 2) @ columns.float() > 0
