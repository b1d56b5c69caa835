"""`representations.edit` for Python: take a picture apart into objects, change them, and draw it again."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from configs.schema import InputError
from representations.datasets.files import resized
from representations.models.encoder import Encoder, ObjectLatents
from representations.models.layers import as_frames
from representations.objects.encoder import ObjectEncoder, Scene, with_decoder


@dataclass(frozen=True)
class Picture:
    """One image as objects. Each edit returns a new picture, in which the other objects keep their numbers."""

    model: ObjectEncoder
    scene: Scene  # a batch of one
    size: tuple[int, int]  # height and width of the image that it came from

    @classmethod
    @torch.no_grad()
    def of(cls, model: Encoder, image: np.ndarray) -> Self:
        """From (H, W, 3) uint8 RGB of any size."""
        clips = torch.tensor(resized(image, model.image_size), device=model.device)[None, None]
        model = with_decoder(model)
        return cls(model, model.infer(clips, *model.fresh(clips))[0], (image.shape[0], image.shape[1]))

    @property
    def objects(self) -> ObjectLatents:
        """Those that are left, most confident first. Before any is removed, an object's number is its row."""
        return self.scene.objects.of_frame(0)

    def without(self, number: int) -> Self:
        return replace(self, scene=self.scene.without(self._slot(number)))

    def moved(self, number: int, x: float, y: float) -> Self:
        """With that object's centre at `x` and `y`, in fractions of the image from its top left."""
        if not (0 <= x <= 1 and 0 <= y <= 1):
            raise InputError(f"cannot move to ({x:g}, {y:g}): a place is in fractions of the image, from 0 to 1")
        centre = torch.tensor([[x, y]], dtype=torch.float32, device=self.model.device)
        return replace(self, scene=self.scene.moved(self._slot(number), centre))

    @torch.no_grad()
    def draw(self, seed: int = 0) -> Image.Image:
        """Drawn at the model's size, and stretched back to the image's."""
        frame = as_frames(self.model.draw(self.scene, seed))[0].cpu().contiguous().numpy()
        return Image.fromarray(resized(frame, self.size))

    def _slot(self, number: int) -> Tensor:
        present = self.scene.objects.present
        numbers = present[0].nonzero()[:, 0].tolist()
        if number not in numbers:
            raise InputError(f"there is no object {number}; the picture has {', '.join(map(str, numbers)) or 'none'}")
        return (torch.arange(present.shape[1], device=present.device) == number)[None]
