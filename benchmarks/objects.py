"""The shipped SSDIR and RDIR on one core, beside their plain form, at the default batch sizes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmarks.measuring import Effort, Figure, cores, rates
from benchmarks.plain import PlainModel
from benchmarks.simulators import staged
from perception.base import Perception
from perception.runners import TorchForward, runner_of
from perception.trained import ObjectSlots
from perception.wrapper import Forward
from representations import checkpoint
from representations.models.encoder import Targets
from representations.objects.model import ObjectModel
from representations.train import ROOT_CONFIG
from representations.training.hardware import choose_precision, keep_freed_memory
from representations.training.optimiser import Optimisers
from representations.training.settings import TrainSettings

CPU = torch.device("cpu")
FRAMES = 64  # that are encoded at once


def objects(effort: Effort) -> Iterator[Figure]:
    torch.set_num_threads(1)
    keep_freed_memory()
    precision = choose_precision("auto", CPU)
    for name in ("ssdir", "rdir"):
        model: Any = checkpoint.load(f"pretrained-{name}")
        forms = model, checkpoint.place(PlainModel(model), CPU).eval()
        settings = TrainSettings.checked(ROOT_CONFIG.compose([f"model={name}"]))
        size = settings.stage(name).batch_size, model.clip_length
        clips = torch.from_numpy(staged(size[0] * size[1], model.image_size)).unflatten(0, size)

        slots = ObjectSlots(model).eval()
        forwards = runner_of(slots, CPU).forward, TorchForward(slots, CPU)
        with cores(1):
            alone = rates(effort.seconds / 2, *(encoding(forward, slots) for forward in forwards))
            drawn = rates(effort.seconds / 2, *(partial(_redrawn, form, clips) for form in forms))
            trained = rates(effort.seconds, *(_training(form, clips, settings, precision) for form in forms))
        yield Figure(f"{name.upper()} training", trained[0], "frames/s", "The plain form", trained[1], target=3)
        yield Figure(f"{name.upper()} encoding and drawing", drawn[0], "frames/s", "The plain form", drawn[1], target=3)
        yield Figure(f"{name.upper()} encoding alone", alone[0], "frames/s", "The same layers in torch", alone[1])


def encoding(forward: Forward, perception: Perception) -> Callable[[], int]:
    """Each call encodes some frames and returns how many."""
    inputs = staged(FRAMES, perception.image_size), perception.initial_state(FRAMES).numpy(), np.zeros(FRAMES, bool)
    return lambda: len(forward(*inputs)[1])


@torch.no_grad()
def _redrawn(model: ObjectModel, clips: Tensor) -> int:
    return len(model.draw(model.infer(clips, *model.fresh(clips))[0]))


def _training(model: ObjectModel, clips: Tensor, settings: TrainSettings, precision: torch.dtype) -> Callable[[], int]:
    optimisers, unlabelled = Optimisers(model.train(), settings.optimiser, precision), Targets(*torch.empty(2, 0))

    def step() -> int:
        with torch.autocast("cpu", torch.bfloat16, enabled=precision == torch.bfloat16):
            loss = torch.stack(list(model.losses(clips, unlabelled).values())).sum()
        loss.backward()
        optimisers.step(peak_rate=1e-4, step=0, steps=1)
        return clips.shape[0] * clips.shape[1]

    return step
