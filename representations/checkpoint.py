"""The model file: tensors and plain values from which any detector or object model is rebuilt."""

import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch

from configs.output import atomic
from configs.schema import InputError
from representations.detectors.detector import Detector
from representations.detectors.ssd import Ssd
from representations.detectors.tiny_yolo import TinyYolo
from representations.detectors.yolo import Yolo
from representations.diffusion.model import DetDiff
from representations.models.architecture import AnyDetectorNetwork, Architecture, DetDiffNetwork, EncoderNetwork
from representations.models.encoder import Encoder
from representations.models.shipped import locate
from representations.objects.encoder import ObjectEncoder
from representations.objects.model import ObjectModel

FORMAT, VERSION = "auvnav.representation", 1
Module = TypeVar("Module", bound=torch.nn.Module)


def build_detector(network: AnyDetectorNetwork, classes: Sequence[str]) -> Detector:
    """An untrained detector."""
    kind: Any = {"tiny_yolo": TinyYolo, "ssd": Ssd, "yolo": Yolo}[network.kind]
    return kind(network, classes)


def build_over(detector: Detector, network: EncoderNetwork) -> ObjectEncoder:
    """An untrained object model."""
    kind: Any = DetDiff if isinstance(network, DetDiffNetwork) else ObjectModel
    return kind(detector, network)


def detector_of(model: Encoder) -> Detector:
    detector = model.detector if isinstance(model, ObjectEncoder) else model
    assert isinstance(detector, Detector)
    return detector


def to_plain(model: Encoder) -> dict[str, Any]:
    """The model as a dictionary that `torch.load(weights_only=True)` accepts, alone or inside another."""
    objects = model.network if isinstance(model, ObjectModel) else None
    detdiff = model.network if isinstance(model, DetDiff) else None
    detector = detector_of(model).network
    architecture = Architecture(classes=model.classes, detector=detector, objects=objects, detdiff=detdiff)
    weights = {name: value.detach().cpu().contiguous().clone() for name, value in model.state_dict().items()}
    return {"format": FORMAT, "version": VERSION, "design": architecture.plain(), "weights": weights}


def from_plain(plain: Any, source: str = "the model", *, diffusion: bool = True) -> Encoder:
    """Rebuild a model, on the CPU and in evaluation mode.

    Args:
        source: Names it in errors.
        diffusion: False leaves out DetDiff's decoder, and with it the need for diffusers.
    """
    if not isinstance(plain, Mapping) or plain.get("format") != FORMAT:
        raise InputError(f"{source} is not a detector or an encoder; use the model.pt of representations.train")
    if plain.get("version") != VERSION:
        raise InputError(f"{source} has format version {plain.get('version')}; this auvnav reads version {VERSION}")
    try:
        architecture, weights = Architecture.checked(plain.get("design", {})), plain.get("weights", {})
        network: EncoderNetwork | None = architecture.objects or architecture.detdiff
        if architecture.detdiff and not diffusion:
            network = architecture.detdiff.model_copy(update={"decoder": None})
            weights = {name: value for name, value in dict(weights).items() if not name.startswith("decoder.")}
        # Building draws initial weights, which must not move the caller's random stream.
        with torch.random.fork_rng(devices=[]):
            detector = build_detector(architecture.detector, architecture.classes)
            model = build_over(detector, network) if network else detector
        model.load_state_dict(weights)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except (RuntimeError, TypeError) as error:
        cause = " ".join(str(error).split()[6:])[:200]
        raise InputError(f"the weights in {source} do not fit its network: {cause}") from None
    if not all(value.isfinite().all() for value in model.state_dict().values()):
        raise InputError(f"{source} holds weights that are not finite")
    return place(model, torch.device("cpu")).eval()


def resized(model: Encoder, image_size: tuple[int, int]) -> Encoder:
    """The same weights for frames of another size."""
    plain = to_plain(model)
    detector = plain["design"]["detector"]
    detector |= {"trained_size": detector.get("trained_size", detector["image_size"]), "image_size": list(image_size)}
    return from_plain(plain, diffusion=False)


def place(model: Module, device: torch.device) -> Module:
    """Move a model, in the channels-last layout that makes convolutions fastest."""
    return model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def write_plain(plain: Mapping[str, Any], path: Path) -> None:
    with atomic(path) as file:
        try:
            torch.save(plain, file)
        except RuntimeError as error:  # torch hides a full disk behind the failure to finish its archive
            raise (error.__context__ if isinstance(error.__context__, OSError) else error) from None


def read_plain(path: Path) -> Any:
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        # Imported here because it composes the training settings, which loading our own files never needs.
        from representations.detectors.foreign import read_ultralytics

        if (detector := read_ultralytics(path)) is not None:
            return to_plain(detector)
    except PermissionError:
        raise
    except Exception:  # a damaged archive fails in many ways, all with the same cure
        pass
    raise InputError(f"{path} is cut off, damaged or not a model file")


def save(model: Encoder, path: Path) -> None:
    write_plain(to_plain(model), path)


def load(name: str | Path, *, diffusion: bool = True) -> Encoder:
    """A model by its file, its run's folder or its shipped name. An ultralytics detector's `.pt` also loads."""
    path = locate(name)
    return from_plain(read_plain(path), str(path), diffusion=diffusion)
