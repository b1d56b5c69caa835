"""Check that every stage of a run fits in memory, before any data is read."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor

from representations.models.encoder import Encoder, Targets
from representations.models.memory import may_not_fit, require_room
from representations.training.hardware import autocast, choose_precision
from representations.training.settings import StageName, TrainSettings
from representations.training.stages import clip_length, extended

BACKWARD = 1.5  # the peak of a whole step over that of its forward pass, with the allocator's waste
FROZEN, LEARNT = 8, 20  # bytes for a weight and its saved copy; and with its gradient and two moments
PIXEL = 3 * (1 + 2 * 4)  # bytes for each stored pixel of a batch while it is augmented


def require_stages_fit(model: Encoder, stages: Sequence[StageName], settings: TrainSettings) -> None:
    frames = max(settings.stage(name).batch_size * clip_length(model, name, settings) for name in stages)
    if not may_not_fit(model.image_size, frames * round(settings.augment.detail)):
        return
    with torch.random.fork_rng(devices=[]):
        model = copy.deepcopy(model)
        for name in stages:
            model = extended(model, name, settings)
            _require_fit(model.train(), name, settings)


def _require_fit(model: Encoder, name: StageName, settings: TrainSettings) -> None:
    count, length, (height, width) = settings.stage(name).batch_size, model.clip_length, model.image_size

    def forward(clips: Tensor) -> None:
        # Two frames, since batch norm cannot learn from a single cell.
        pair = clips if length > 1 else clips.expand(2, -1, -1, -1, -1)
        boxes = torch.full((max(2, length), 1, 4), 0.5)
        with autocast(model.device, choose_precision(settings.precision, model.device)):
            model.losses(pair, Targets(boxes, torch.zeros(len(boxes), 1, dtype=torch.long)))

    pixels = count * length * height * width * settings.augment.detail**2
    weights = sum(weight.numel() * (LEARNT if weight.requires_grad else FROZEN) for weight in model.parameters())
    scale = BACKWARD * count * length / max(2, length)
    what = f"training {name} on batches of {count * length} frames of {height} x {width} px"
    require_room(
        model, forward, length, scale, PIXEL * pixels + weights, what, f"lower {name}.batch_size or image_size"
    )
