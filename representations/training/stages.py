"""The staged procedure of section 4.4: a detector, then a single-frame autoencoder, then the sequence encoder."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from configs.output import claimed, reopened, write_metrics
from configs.schema import InputError
from representations import hub
from representations.checkpoint import (
    build_detector,
    build_over,
    detector_of,
    from_plain,
    load,
    place,
    read_plain,
    save,
)
from representations.datasets.census import census
from representations.datasets.records import ANY_CLASS, UNSPLIT, Clip, Dataset, Frame, class_table, folded
from representations.datasets.sources import open_data
from representations.datasets.store import Batch, FrameStore, Windows
from representations.detectors.detector import Detector
from representations.diffusion.model import DetDiff
from representations.encoder import Encoder
from representations.evaluation.detection import DetectionScore
from representations.evaluation.reconstruction import mean_squared_errors
from representations.hardware import choose_device, keep_freed_memory
from representations.layers import as_images
from representations.networks import DetDiffNetwork, EncoderNetwork
from representations.objects.encoder import ObjectEncoder
from representations.objects.model import ObjectModel
from representations.training.augment import fit_size
from representations.training.loop import LAST, Data, Loop
from representations.training.settings import StageName, TrainSettings

MODEL, ENCODER = "model.pt", "encoder.pt"
AUTOENCODER_FRAMES = 2000  # that a basis of patches is fitted to
DETECTORS = ("tiny_yolo", "ssd", "yolo")


def train(settings: TrainSettings, given: Collection[str] = ()) -> Path:
    """Run every stage that `init=` or `resume=` does not already cover, and return the run's folder.

    `given` are the keys that the user set, so that one which `init=` overrules is not ignored in silence.
    """
    started, device = time.monotonic(), choose_device(settings.device)
    keep_freed_memory()
    torch.manual_seed(settings.seed)
    model, progress = _starting_point(settings)
    stages = _stages_left(settings, model, progress)
    if model is not None:
        _refuse_overruled(model, given)
        settings = _slowed(settings, model, given)
    if settings.name == "detdiff":
        _require_decoder(settings, model)
    dataset = open_data(settings)
    with ExitStack() as cleanup:
        with census(dataset) as dataset:
            model = model or _new_detector(settings, dataset)
            data = _read(settings, dataset, model, stages, cleanup)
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


def _stages_left(settings: TrainSettings, model: Encoder | None, progress: dict[str, Any] | None) -> list[StageName]:
    stages = list(settings.model.stages)
    if progress:
        return stages[stages.index(progress["stage"]) :]
    if model is None:
        return stages[1:] if not settings.frozen_detector and len(stages) > 1 else stages
    if model.kind == settings.name:
        return stages[-1:]
    if isinstance(model, Detector) and len(stages) > 1:
        return stages[1:]
    if settings.name == "rdir" and isinstance(model, ObjectModel):
        return stages[-1:]
    raise InputError(f"init={settings.init} holds a {model.kind} model, which cannot start model={settings.name}")


def _refuse_overruled(model: Encoder, given: Collection[str]) -> None:
    fixed = ["image_size", "layout", "classes", *(f"{name}.network" for name in DETECTORS)]
    if isinstance(model, ObjectEncoder):
        fixed += ["mixer", "background", "thumbnail", "selection", "frozen_detector"]
    if isinstance(model, ObjectModel):
        fixed += ["ssdir.network", "ssdir_yolo.network"]
        fixed += ["rnn", "rdir.sequence"] if model.network.sequence else []
    if isinstance(model, DetDiff):
        parts = DetDiffNetwork.model_fields.keys() if model.can_draw else EncoderNetwork.model_fields.keys()
        fixed += [f"detdiff.network.{part}" for part in parts] + ["autoencoder", "ablation"] * model.can_draw
    for key in sorted(given):
        if any(key == each or key.startswith(f"{each}.") for each in fixed):
            raise InputError(f"{key}= cannot change, because the {model.kind} model of init= already has it")


def _slowed(settings: TrainSettings, model: Encoder, given: Collection[str]) -> TrainSettings:
    """A finished detector goes on at a lower rate. The saved settings hold that rate, so resuming keeps it."""
    name = settings.name
    if settings.resume or model.kind != name or name not in DETECTORS or {name, f"{name}.learning_rate"} & set(given):
        return settings
    stage = getattr(settings, name)
    slower = stage.model_copy(update={"learning_rate": stage.learning_rate * settings.fine_tuning_rate})
    return settings.model_copy(update={name: slower})


def _require_decoder(settings: TrainSettings, model: Encoder | None) -> None:
    """A missing library or download, or a size that does not fit, must not wait for the detector to train."""
    assert settings.detdiff
    if not (decoder := settings.detdiff.network.decoder):
        raise InputError("detdiff.network.decoder=null leaves nothing to train through")
    if not (isinstance(model, DetDiff) and model.can_draw):
        hub.require("diffusers")
        from representations.diffusion.autoencoders import build_autoencoder

        size = model.image_size if model else settings.yolo.network.image_size
        with torch.random.fork_rng(devices=[]):
            build_autoencoder(decoder.autoencoder)[0].latent_shape(size)


def _new_detector(settings: TrainSettings, dataset: Dataset) -> Detector:
    kind, classes = settings.model.stages[0], settings.classes or dataset.classes or (ANY_CLASS,)
    known = set(map(folded, dataset.classes))
    if unknown := [name for name in settings.classes or () if folded(name) not in known]:
        raise InputError(f"{dataset.source} has no class {min(unknown)}; it has {', '.join(dataset.classes) or 'none'}")
    if kind == "tiny_yolo" and len(classes) > 1:
        if settings.classes:
            raise InputError("tiny_yolo detects one class; give one in classes=, or use model=yolo")
        classes = ("gate",) if "gate" in known else (ANY_CLASS,)
    return build_detector(getattr(settings, kind).network, classes)


def extended(model: Encoder, name: StageName, settings: TrainSettings) -> Encoder:
    """The model that a stage trains, from the one that came before it."""
    if isinstance(model, DetDiff) and not model.can_draw:  # a shipped encoder gets a new decoder
        own = {part: getattr(model.network, part) for part in EncoderNetwork.model_fields}
        whole = DetDiff(model.detector, getattr(settings, name).network.model_copy(update=own))
        whole.load_state_dict(model.state_dict(), strict=False)
        return whole
    if model.kind == name:
        return model
    if not isinstance(model, ObjectModel):
        return build_over(detector_of(model), getattr(settings, name).network)
    recurrent = ObjectModel(model.detector, model.network.model_copy(update={"sequence": settings.rdir.sequence}))
    recurrent.load_state_dict(model.state_dict(), strict=False)
    return recurrent


def _read(
    settings: TrainSettings, dataset: Dataset, model: Encoder, stages: Sequence[StageName], cleanup: ExitStack
) -> dict[StageName, Data]:
    """Each stage's training and validation frames. Stages that need the same frames share them."""
    source, val = dataset.first("train", UNSPLIT), dataset.first("val")
    if source is None:
        raise InputError(f"{dataset.source} has no train split; to train on another, give its folder of images")
    split, supervised = dataset.splits[source], stages[0] in DETECTORS
    if supervised and not split.labelled:
        raise InputError(f"{dataset.source} has no labels to train a detector on; give a trained one with init=")
    if "rdir" in stages and not split.clips:
        raise InputError(f"rdir learns from clips, and {dataset.source} has none; give MOT sequences or videos")
    table = class_table(dataset, model.classes) if supervised else None
    height, width = (round(side * settings.augment.detail) for side in model.image_size)
    stores: dict[tuple[str, bool], FrameStore] = {}

    def store(name: str, moving: bool) -> FrameStore:
        key = name, moving and bool(dataset.splits[name].stills)
        if key not in stores:
            clips = _counted(dataset.splits[name].sequences(moving=moving), f"reading {name}")
            stores[key] = cleanup.enter_context(closing(FrameStore(clips, (height, width), table)))
        return stores[key]

    data = {}
    for name in stages:
        moving = name == "rdir"
        length = (
            max(model.clip_length, 1 if model.kind == name else settings.rdir.sequence.clip_length) if moving else 1
        )
        frames = store(source, moving)
        if name in DETECTORS and not frames.objects:
            raise InputError(f"{dataset.source} has no box of {', '.join(model.classes)} to train on")
        usable = val and (dataset.splits[val].clips or not moving) and (dataset.splits[val].labelled or not supervised)
        held = store(val, moving) if val and usable else None
        data[name] = _divide(frames, held, length, settings.validation.held_out)
        if not held:
            dataset.notes.say(f"with no val split to use, the last {len(data[name].val):,} are held out for {name}")
        if not (len(data[name].train) and len(data[name].val)):
            hint = f" in clips of {length}; lower rdir.sequence.clip_length" if moving else ""
            raise InputError(f"{dataset.source} has too few frames to train and validate on{hint}")
    return data


def _divide(frames: FrameStore, val: FrameStore | None, length: int, share: float) -> Data:
    if val:
        return Data(Windows(frames, length, range(len(frames))), Windows(val, length, range(len(val))))
    # The end is held out in one piece, because neighbouring frames are often near copies.
    starts = Windows(frames, length, range(len(frames))).starts
    cut = int(starts[min(len(starts) - 1, int(len(starts) * (1 - share)))]) if len(starts) else 0
    return Data(Windows(frames, length, range(cut)), Windows(frames, length, range(cut, len(frames))))


def _counted(clips: Iterable[Clip], what: str) -> Iterator[Clip]:
    with tqdm(desc=what, unit=" frames", leave=False, delay=2, mininterval=1) as bar:

        def ticking(frames: Iterable[Frame]) -> Iterator[Frame]:
            for frame in frames:
                bar.update()
                yield frame

        yield from (clip._replace(frames=ticking(clip.frames)) for clip in clips)


def _spread(loop: Loop, frames: Windows, count: int) -> Iterator[Batch]:
    model = loop.model
    return (fit_size(batch.to(model.device), model.image_size) for batch in frames.spread(count, loop.stage.batch_size))


@torch.no_grad()
def _measure(model: Encoder, loop: Loop) -> dict[str, float]:
    batches = _spread(loop, loop.data.val, loop.settings.validation.frames)
    if isinstance(model, ObjectEncoder):
        starts = torch.arange(loop.data.val.length, device=model.device) == 0
        joined = ((clips.flatten(0, 1)[None], starts.repeat(1, len(clips))) for clips, _ in batches)
        return mean_squared_errors(model, joined)
    score = DetectionScore(detector_of(model))
    for clips, targets in batches:
        score.add(clips.flatten(0, 1), targets)
    return {key: value for key, value in score.result().items() if key in ("ap50", "iou")}
