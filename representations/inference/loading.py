"""A saved model, made ready for a command."""

import torch

from representations.checkpoint import load, place
from representations.inference.settings import Inference
from representations.models.encoder import Encoder
from representations.models.memory import may_not_fit, require_room
from representations.training.hardware import choose_device


def prepare(settings: Inference, *, diffusion: bool = False) -> Encoder:
    """DetDiff's decoder is loaded only with `diffusion`."""
    model, device = load(settings.model, diffusion=diffusion), choose_device(settings.device)
    changes = settings.model_dump(include={"threshold", "slots"}, exclude_none=True)
    model.selection = model.selection.model_copy(update=changes)
    frames = model.clip_length if model.bidirectional else 1  # the least that it can be given at once
    if device.type == "cpu" and may_not_fit(model.image_size, frames):
        what = f"running {settings.model} on frames of {model.image_size[0]} x {model.image_size[1]} px"
        encode = torch.no_grad()(lambda clips: model.encode_clips(clips, *model.fresh(clips)))
        require_room(model, encode, frames, 1, 0, what, "train it with a smaller image_size")
    return place(model, device)
