"""SSDIR and RDIR in their plain form: every cell is decoded, and every object is warped to a frame of its own."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from representations.models.boxes import take
from representations.models.layers import Pyramid
from representations.objects.encoder import Scene
from representations.objects.model import ObjectModel, Reconstruction
from representations.objects.spatial_transformer import DEEPEST, placing


class _EveryCell(nn.Module):
    """A `CellHead` that keeps its latest result for all the cells."""

    def __init__(self, head: nn.Module, count: int) -> None:
        super().__init__()
        self.head, self.count = head, count

    def forward(self, pyramid: Pyramid, cells: Tensor) -> Tensor:
        self.cells, self.latents = cells, self.head(pyramid, torch.arange(self.count).expand(len(cells), -1))
        return take(self.latents, cells)


class PlainModel(ObjectModel):
    """Draws what `model` does, from the same weights, the scene that it has last inferred."""

    def __init__(self, model: ObjectModel) -> None:
        super().__init__(model.detector, model.network)
        self.load_state_dict(model.state_dict())
        count = sum(rows * columns for _, rows, columns in model.detector.shapes)
        self.what = _EveryCell(self.what, count)  # type: ignore[assignment]

    def decode(self, scene: Scene, shown: Tensor | None = None) -> Reconstruction:
        head, objects = self.get_submodule("what"), scene.objects
        assert isinstance(head, _EveryCell)
        latents = head.latents.scatter(1, head.cells[..., None].expand_as(objects.what), objects.what)
        decoded = self.decoder(
            latents if scene.background is None else torch.cat([latents, scene.background[:, None]], 1)
        )
        patches = decoded[torch.arange(len(decoded))[:, None], head.cells]
        behind = functional.interpolate(decoded[:, -1], self.image_size, mode="bilinear") * (
            scene.background is not None
        )

        boxes, shown = self._frame_of(objects.where), (objects.present > 0).float() if shown is None else shown
        rows, columns = (
            placing(boxes, axis, self.image_size[1 - axis], patches.shape[-1])[:, :, None] for axis in (1, 0)
        )
        layers = (rows @ patches @ columns.mT).float() * shown[..., None, None, None]  # (N, K, 3, H, W)
        masks = rows.sum(-1)[..., None] * columns.sum(-1)[..., None, :] * shown[..., None, None, None]
        if self.network.merge == "sorted" and not self.training:
            frames = torch.arange(len(layers))
            for slot in objects.depth.argsort(dim=1, stable=True).T:
                behind = layers[frames, slot] + behind * (1 - masks[frames, slot])
            return Reconstruction(behind, patches)
        depth = objects.depth[..., None, None, None]
        weights, opacity = (depth - depth.detach().amax(1, True)).clamp(min=DEEPEST).exp(), masks.sum(1).clamp(max=1)
        blend = (weights * layers).sum(1) / ((weights * masks).sum(1) + 1e-9)
        return Reconstruction(blend * opacity + behind * (1 - opacity), patches)
