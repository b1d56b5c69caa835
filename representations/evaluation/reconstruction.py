"""Reconstruction error (equation 1.9), on pixels in 0..1."""

from collections.abc import Iterable

from torch import Tensor

from representations.layers import as_images
from representations.objects.model import ObjectModel


def mean_squared_errors(model: ObjectModel, chunks: Iterable[tuple[Tensor, Tensor]]) -> dict[str, float]:
    """`mse` is over whole frames, and `object_mse` between each decoded patch and what its box holds.

    Args:
        chunks: Consecutive clips (1, T, H, W, 3), each with its `reset` (1, T).
    """
    state, frames, objects, frame_error, object_error = model.initial_state(1), 0, 0, 0.0, 0.0
    for clips, reset in chunks:
        scene, state = model.infer(clips, state, reset)
        images, drawn = as_images(clips[0]), model.decode(scene)
        patches = model.patch_errors(images, scene.objects.where, drawn.patches)[scene.objects.present > 0]
        frames, objects = frames + len(images), objects + len(patches)
        frame_error += (drawn.images - images).square().mean((1, 2, 3)).sum().item()
        object_error += patches.sum().item()
    return {"mse": frame_error / frames} | ({"object_mse": object_error / objects} if objects else {})
