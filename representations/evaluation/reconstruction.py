"""Reconstruction error (equation 1.9), on pixels in 0..1."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from representations.layers import as_images
from representations.objects.model import ObjectModel


class Errors(NamedTuple):
    image: np.ndarray  # (frames,) over the whole frame
    objects: np.ndarray  # (objects,) between each decoded patch and what its box holds


def squared_errors(model: ObjectModel, clips: Tensor, state: Tensor, reset: Tensor) -> tuple[Errors, Tensor]:
    """The mean squared errors, and the model's next state."""
    scene, state = model.infer(clips, state, reset)
    images, drawn = as_images(clips.flatten(0, 1)), model.decode(scene)
    whole = (drawn.images - images).square().mean((1, 2, 3))
    each = model.patch_errors(images, scene.objects.where, drawn.patches)[scene.objects.present > 0]
    return Errors(whole.cpu().numpy(), each.cpu().numpy()), state
