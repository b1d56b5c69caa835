"""Reconstruction error (equation 1.9), on pixels in 0..1."""

from torch import Tensor

from representations.diffusion.model import box_mask
from representations.objects.encoder import ObjectEncoder, Scene
from representations.objects.model import ObjectModel


class SquaredErrors:
    """`mse` is over whole frames. `object_mse` is over each object's patch or, where there is none, its box."""

    def __init__(self, model: ObjectEncoder) -> None:
        self.model = model
        self.frames, self.objects, self.frame_error, self.object_error = 0, 0, 0.0, 0.0

    def add(self, images: Tensor, scene: Scene, seed: int) -> Tensor:
        """Draw the scene that was found in images (N, 3, H, W), and return the drawing."""
        where, shown = scene.objects.where, scene.objects.present > 0
        if isinstance(self.model, ObjectModel):
            drawn, patches = self.model.decode(scene)
            errors = self.model.patch_errors(images, where, patches)[shown]
        else:
            drawn = self.model.draw(scene, seed)
            squares = (drawn - images).square().mean(1)[shown.nonzero()[:, 0]]  # its frame's, for each object
            inside = box_mask(where[shown][:, None], shown[shown][:, None], squares)
            errors = (squares * inside).sum((1, 2)) / inside.sum((1, 2)).clamp(min=1)
        self.frames, self.objects = self.frames + len(images), self.objects + len(errors)
        self.frame_error += (drawn - images).square().mean((1, 2, 3)).sum().item()
        self.object_error += errors.sum().item()
        return drawn

    def result(self) -> dict[str, float]:
        within = {"object_mse": self.object_error / self.objects} if self.objects else {}
        return {"mse": self.frame_error / self.frames} | within
