"""The agent's model file: settings, policy and perception together, as tensors and plain values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from agents.policy.controller import Controller
from agents.policy.footprint import PROCESS_BYTES
from agents.policy.network import Network
from agents.policy.vision import perception_of
from agents.settings import TRAIN, TrainSettings
from configs.compose import RootConfig
from configs.memory import require_memory
from configs.saved import restore
from configs.schema import InputError, one_line
from perception.base import Perception
from representations.checkpoint import write_plain

FORMAT, VERSION = "auvnav.agent", 2
SHIPPED = {path.stem: path for path in (Path(__file__).parent / "weights").glob("*.pt")}
BEST = "model.pt"


@dataclass(frozen=True)
class Model:
    settings: TrainSettings
    controller: Controller
    steps: int  # decisions trained on
    training: dict[str, Any] | None = None  # in last.pt: all else that resuming needs


def layout_of(perception: Perception) -> dict[str, Any]:
    features = {name: {"shape": list(each.shape), "dtype": str(each.dtype)} for name, each in perception.spaces.items()}
    return {"image_size": perception.image_size and list(perception.image_size), "features": features}


def save(model: Model, path: Path) -> None:
    controller = model.controller
    contents = {
        "format": FORMAT,
        "version": VERSION,
        "config": {**model.settings.plain(), "out": None, "resume": None, "ray_address": None},
        "layout": layout_of(controller.perception),
        "policy": {name: value.cpu() for name, value in controller.network.state_dict().items()},
        "perception": controller.perception.saved(),
        "steps": model.steps,
        "training": model.training,
    }
    write_plain(contents, path)


def load(name: str | Path, root_config: RootConfig = TRAIN, overrides: Sequence[str] = ()) -> Model:
    """A model by its file, its run's folder or its shipped name; on the CPU, and with `overrides` on its settings."""
    contents = read(path := _locate(name))
    settings = _settings_in(contents, path, overrides)
    try:
        perception = perception_of(settings, root_config, contents["perception"])
        if layout_of(perception) != contents["layout"]:
            raise InputError(f"it was trained on {contents['layout']}, but its vision gives {layout_of(perception)}")
        network = Network.of(perception, settings)
        network.load_state_dict(contents["policy"])
        model = Model(settings, Controller(perception, network).eval(), contents["steps"], contents["training"])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except KeyError as error:
        raise InputError(f"{path} is damaged: it has no {error}") from None
    except RuntimeError as error:
        raise InputError(f"the weights in {path} do not fit its network: {one_line(error)[:300]}") from None
    if not network.is_finite():
        raise InputError(f"{path} holds weights that are not finite")
    return model


def settings_of(name: str | Path) -> TrainSettings:
    return _settings_in(read(path := _locate(name)), path)


def _locate(name: str | Path) -> Path:
    return SHIPPED.get(str(name)) or (Path(name, BEST) if Path(name).is_dir() else Path(name))


def _settings_in(contents: Mapping[str, Any], path: Path, overrides: Sequence[str] = ()) -> TrainSettings:
    if not isinstance(contents.get("config"), Mapping):
        raise InputError(f"{path} is damaged: it has no 'config'")
    try:
        return TrainSettings.checked(restore(contents["config"], overrides))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read(path: Path) -> Mapping[str, Any]:
    if not path.is_file():
        raise InputError(f"no model file at {path}")
    # Its tensors, the network that they go into, and that network's initialisation.
    require_memory(PROCESS_BYTES + 3 * path.stat().st_size, f"opening {path}", "use a machine with more")
    with path.open("rb") as file:
        try:
            contents = torch.load(file, map_location="cpu", weights_only=True)
        except Exception:  # a damaged archive fails in many ways, all with the same cure
            raise InputError(f"{path} is cut off, damaged or not a model file") from None
    if not isinstance(contents, Mapping) or contents.get("format") != FORMAT:
        raise InputError(f"{path} is not a policy; use the model.pt of an agents.train run")
    if contents.get("version") not in range(1, VERSION + 1):
        raise InputError(f"{path} has format version {contents.get('version')}; this auvnav reads up to {VERSION}")
    return contents
