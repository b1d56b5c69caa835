"""A saved model, made ready for a command."""

from representations.checkpoint import load, place
from representations.inference.settings import Inference
from representations.models.encoder import Encoder
from representations.training.hardware import choose_device


def prepare(settings: Inference, *, diffusion: bool = False) -> Encoder:
    """DetDiff's decoder is loaded only with `diffusion`."""
    model = place(load(settings.model, diffusion=diffusion), choose_device(settings.device))
    changes = settings.model_dump(include={"threshold", "slots"}, exclude_none=True)
    model.selection = model.selection.model_copy(update=changes)
    return model
