"""The stages of section 4.4 (detector, single-frame autoencoder, sequence encoder): which run, and on what model."""

from collections.abc import Collection
from typing import Any

import torch

from configs.schema import InputError
from representations.checkpoint import build_detector, build_over, detector_of
from representations.datasets.records import ANY_CLASS, Dataset, folded
from representations.detectors.detector import Detector
from representations.diffusion.model import DetDiff
from representations.models import hub
from representations.models.architecture import DetDiffNetwork, EncoderNetwork
from representations.models.encoder import Encoder
from representations.objects.encoder import ObjectEncoder
from representations.objects.model import ObjectModel
from representations.training.settings import DETECTORS, StageName, TrainSettings


def stages_left(settings: TrainSettings, model: Encoder | None, progress: dict[str, Any] | None) -> list[StageName]:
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


def refuse_overruled(model: Encoder, given: Collection[str]) -> None:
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


def slowed(settings: TrainSettings, model: Encoder, given: Collection[str]) -> TrainSettings:
    """A finished detector goes on at a lower rate. The saved settings hold that rate, so resuming keeps it."""
    name = settings.name
    if settings.resume or model.kind != name or name not in DETECTORS or {name, f"{name}.learning_rate"} & set(given):
        return settings
    stage = getattr(settings, name)
    slower = stage.model_copy(update={"learning_rate": stage.learning_rate * settings.fine_tuning_rate})
    return settings.model_copy(update={name: slower})


def require_decoder(settings: TrainSettings, model: Encoder | None) -> None:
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


def new_detector(settings: TrainSettings, dataset: Dataset) -> Detector:
    kind, classes = settings.model.stages[0], settings.classes or dataset.classes or (ANY_CLASS,)
    known = set(map(folded, dataset.classes))
    if unknown := [name for name in settings.classes or () if folded(name) not in known]:
        raise InputError(f"{dataset.source} has no class {min(unknown)}; it has {', '.join(dataset.classes) or 'none'}")
    if kind == "tiny_yolo" and len(classes) > 1:
        if settings.classes:
            raise InputError("tiny_yolo detects one class; give one in classes=, or use model=yolo")
        first = settings.labels[0]  # of the scene's props
        classes = (first,) if folded(first) in known else (ANY_CLASS,)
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


def clip_length(model: Encoder, name: StageName, settings: TrainSettings) -> int:
    """Frames in one sample of a stage, in a run that starts from `model`."""
    if name != "rdir":
        return 1
    return model.clip_length if model.kind == name else settings.rdir.sequence.clip_length
