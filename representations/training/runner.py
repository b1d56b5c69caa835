"""The work of `representations.train`: run each stage in turn, and measure the last."""

import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch

from configs.output import LAST, claimed, reopened, write_metrics
from configs.schema import InputError
from representations.checkpoint import detector_of, from_plain, load, place, read_plain, save
from representations.datasets.census import census
from representations.datasets.sources import open_data
from representations.datasets.store import Batch, Windows
from representations.diffusion.model import DetDiff
from representations.evaluation.detection import DetectionScore
from representations.evaluation.reconstruction import SquaredErrors
from representations.models.encoder import Encoder
from representations.models.layers import as_images
from representations.objects.encoder import ObjectEncoder
from representations.training.augment import fit_size
from representations.training.frames import read_frames
from representations.training.hardware import choose_device, keep_freed_memory
from representations.training.loop import Loop
from representations.training.memory import require_stages_fit
from representations.training.settings import TrainSettings
from representations.training.stages import (
    extended,
    new_detector,
    refuse_overruled,
    require_decoder,
    slowed,
    stages_left,
)

MODEL, ENCODER = "model.pt", "encoder.pt"
AUTOENCODER_FRAMES = 2000  # that a basis of patches is fitted to


def train(settings: TrainSettings, given: Collection[str] = ()) -> Path:
    """Run every stage that `init=` or `resume=` does not already cover, and return the run's folder.

    `given` are the keys that the user set, so that one which `init=` overrules is not ignored in silence.
    """
    started, device = time.monotonic(), choose_device(settings.device)
    keep_freed_memory()
    torch.manual_seed(settings.seed)
    model, progress = _starting_point(settings)
    stages = stages_left(settings, model, progress)
    if model is not None:
        refuse_overruled(model, given)
        settings = slowed(settings, model, given)
    if settings.name == "detdiff":
        require_decoder(settings, model)
    dataset = open_data(settings)
    with ExitStack() as cleanup:
        with census(dataset) as dataset:
            model = model or new_detector(settings, dataset)
            if device.type == "cpu":
                require_stages_fit(model, stages, settings)
            data = read_frames(settings, dataset, model, stages, cleanup)
        products = [MODEL, ENCODER, LAST, *(f"{name}.pt" for name in stages)]
        if settings.resume:
            out = cleanup.enter_context(reopened(settings.resume, settings))
        else:
            out = cleanup.enter_context(claimed(settings.out, settings.name, settings, products))
        for name in stages:
            torch.manual_seed(settings.seed)  # new modules start alike whether or not the run was resumed
            best = out / (MODEL if name == settings.name else f"{name}.pt")
            loop = Loop(place(extended(model, name, settings), device), name, data[name], settings, best)
            if isinstance(loop.model, DetDiff) and loop.model is not model:
                batches = _spread(loop, data[name].train, AUTOENCODER_FRAMES)
                loop.model.diffusion.autoencoder.fit(as_images(clips.flatten(0, 1)) for clips, _ in batches)
            if progress and progress["stage"] == name:
                loop.restore(progress)
            loop.run()
            model = load(best)
        if isinstance(model, DetDiff):
            save(load(best, diffusion=False), out / ENCODER)
        metrics = _measure(place(model, device), loop)
        seconds = time.monotonic() - started
        write_metrics(out, metrics | {"val_loss": loop.lowest, "steps": loop.step, "seconds": seconds})
    print(f"{', '.join(f'{key} {value:.4g}' for key, value in metrics.items())} on validation frames; saved {best}")
    return out


def _starting_point(settings: TrainSettings) -> tuple[Encoder | None, dict[str, Any] | None]:
    if settings.resume is None:
        return load(settings.init) if settings.init else None, None
    plain = read_plain(path := settings.resume / LAST)
    model = from_plain(plain, str(path))
    if "progress" not in plain:
        raise InputError(f"{path} holds no training state; use it with init=")
    return model, plain["progress"]


def _spread(loop: Loop, frames: Windows, count: int) -> Iterator[Batch]:
    model = loop.model
    return (fit_size(batch.to(model.device), model.image_size) for batch in frames.spread(count, loop.stage.batch_size))


@torch.no_grad()
def _measure(model: Encoder, loop: Loop) -> dict[str, float]:
    batches = _spread(loop, loop.data.val, loop.settings.validation.frames)
    if isinstance(model, ObjectEncoder):
        errors = SquaredErrors(model)
        for at, (clips, _) in enumerate(batches):
            errors.add(as_images(clips.flatten(0, 1)), model.infer(clips, *model.fresh(clips))[0], seed=at)
        return errors.result()
    score = DetectionScore(detector_of(model))
    for clips, targets in batches:
        score.add(clips.flatten(0, 1), targets)
    return {key: value for key, value in score.result().items() if key in ("ap50", "iou")}
