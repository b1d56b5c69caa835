"""Read a detector that was trained with ultralytics itself.

Such a file is a pickle of Python objects, and unpickling one the usual way runs whatever code it names. Here every
class that it names is replaced by an empty shell, and the network is rebuilt from the layout and tensors inside.
"""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from configs.compose import RootConfig
from configs.schema import InputError
from representations.detectors.yolo import Yolo
from representations.models.architecture import YoloNetwork

DEFAULTS = RootConfig("imported", ("representations/networks",))


class Shell(nn.Module):
    """Holds a pickled object's attributes and has none of its behaviour."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()


def read_ultralytics(path: Path) -> Yolo | None:
    """The detector in an ultralytics checkpoint, or None if the file is something else."""
    try:
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        with torch.serialization.safe_globals([(Shell, name) for name in names]):
            saved = torch.load(path, map_location="cpu", weights_only=True)
        model = saved.get("ema") or saved["model"]
        layout, weights = model.yaml, model.model.state_dict()
        classes = [str(model.names[index]) for index in range(len(model.names))]
        trained_at = (saved.get("train_args") or {}).get("imgsz")
    except Exception:  # any other pickle
        return None
    values = DEFAULTS.compose()["network"] | {"layout": layout}
    if isinstance(trained_at, int):
        values["image_size"] = [-(-trained_at // 32) * 32] * 2
    try:
        detector = Yolo(YoloNetwork.checked(values), classes)
        detector.load_layers(weights)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except RuntimeError:
        raise InputError(f"the weights in {path} do not fit its layout; use the unfused best.pt or last.pt") from None
    return detector
