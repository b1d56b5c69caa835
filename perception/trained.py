"""The perceptions that wrap a model from `representations`."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor

from configs.schema import InputError
from envs.frame_size import shaped
from envs.settings import EnvSettings
from perception.base import BOX, Features, Perception, unbounded
from representations import checkpoint
from representations.detectors.detector import Detections
from representations.detectors.tiny_yolo import TinyYolo
from representations.models.encoder import Encoder
from representations.models.shipped import shipped

GATE = "gate"
MAX_STEP = 32  # px; the coarser maps of a large SSD need not tile the frame


class Trained(Perception):
    traceable = True
    _shipped_name: str | None  # None for a user's own weights

    def __init__(self, weights: str | Encoder | None) -> None:
        super().__init__()
        if weights is None:
            raise InputError("this vision needs vision.weights=PATH, the model.pt of a representations.train run")
        self.model = weights if isinstance(weights, Encoder) else checkpoint.load(str(weights), diffusion=False)
        self.image_size, self._shipped_name = self.model.image_size, weights if weights in shipped() else None

    @abstractmethod
    def _spaces(self) -> dict[str, Box]: ...

    def in_shape(self, aspect: float) -> Self:
        """Every layer is a convolution or works on one cell, so the same weights serve."""
        _, rows, _ = checkpoint.detector_of(self.model).shapes[-1]
        step = min(2 ** math.ceil(math.log2(self.model.image_size[0] / rows)), MAX_STEP)
        self.model = checkpoint.resized(self.model, shaped(self.model.image_size, aspect, step))
        self.image_size, self.spaces = self.model.image_size, self._spaces()
        return self

    def saved(self) -> dict[str, Any]:
        return checkpoint.to_plain(self.model)

    @classmethod
    def restored(cls, arguments: Mapping[str, Any], saved: Mapping[str, Any]) -> Self:
        perception = cls(**{**arguments, "weights": checkpoint.from_plain(saved, "its perception")})
        perception._shipped_name = arguments["weights"] if arguments["weights"] in shipped() else None
        return perception

    def detections(self, frames: Tensor) -> Tensor:
        detector = checkpoint.detector_of(self.model)
        objects, _ = detector.encode_clips(frames[:, None], *detector.fresh(frames[:, None]))
        return torch.cat([objects.present[..., None], objects.where], -1)


class DetectorExits(Trained):
    """Any of a detector's best `box`, TinyYOLO's `basic` and `raw` maps, and the `pixels`, all from one pass."""

    def __init__(self, weights: str | Encoder | None, exits: Sequence[str]) -> None:
        super().__init__(weights)
        if not (isinstance(exits, Sequence) and exits and set(exits) <= {"box", "basic", "raw", "pixels"}):
            raise InputError(f"vision.exits={exits}: give a list of some of box, basic, raw and pixels")
        self.model, self.exits = checkpoint.detector_of(self.model), tuple(exits)
        if {"basic", "raw"} & set(exits) and not isinstance(self.model, TinyYolo):
            raise InputError(f"vision.weights holds a {self.model.kind}, and only a tiny_yolo has basic and raw exits")
        self._classes = [name.casefold() for name in self.model.classes]
        self._wanted = [self._classes.index(GATE) if GATE in self._classes else 0]
        self.spaces = self._spaces()

    def aim(self, settings: EnvSettings) -> None:
        """A detector of many classes would otherwise report whichever object it is surest of."""
        named = {each.name: each for each in settings.placed}
        props = [named[stage.prop] for stage in settings.task.stages]
        found = {each.label: self._class_of(each.label, each.prop is settings.gate) for each in props}
        # A user's data set may call its one class anything, unless that is known to be something else.
        known = {GATE, *map(str.casefold, settings.labels)}
        if len(found) == len(self._classes) == 1 and self._classes[0] not in known:
            found = dict.fromkeys(found, 0)
        if "box" in self.exits and (missing := [label for label, index in found.items() if index is None]):
            model = "tiny_yolo" if len(found) == 1 else "yolo"
            only = f" classes=[{missing[0]}]" if len(found) == 1 and missing[0] != settings.labels[0] else ""
            raise InputError(
                f"{self._shipped_name or 'vision.weights'} has no class named {missing[0]}, only "
                f"{', '.join(self._classes)}; train weights with `python -m representations.train model={model} "
                f"dataset=field --config-dir DIR task={settings.task.name}{only}`, and pass them as vision.weights="
            )
        self._wanted = sorted({index for index in found.values() if index is not None}) or self._wanted

    def _class_of(self, label: str, is_gate: bool) -> int | None:
        for name in (label.casefold(), GATE) if is_gate else (label.casefold(),):
            if name in self._classes:
                return self._classes.index(name)
        return None

    def _spaces(self) -> dict[str, Box]:
        blank = torch.zeros(1, *self.model.image_size, 3, dtype=torch.uint8)
        with torch.no_grad():
            features, _ = self(blank, self.initial_state(1), torch.ones(1, dtype=torch.bool))
        fixed = {"box": BOX, "pixels": Box(0, 255, blank.shape[1:], np.uint8)}
        return {name: fixed.get(name) or unbounded(*value.shape[1:]) for name, value in features.items()}

    def forward(self, frames: Tensor, state: Tensor, reset: Tensor) -> tuple[Features, Tensor]:
        if isinstance(self.model, TinyYolo) and self.exits == ("basic",):
            return {"basic": self.model.basic(frames)}, state
        found: Detections = self.model(frames)
        exits = {"box": self._best(found), "basic": found.trunk[0], "raw": found.pyramid[0], "pixels": frames}
        return {name: exits[name] for name in self.exits}, state

    def detections(self, frames: Tensor) -> Tensor:
        return self._best(self.model(frames))[:, None]

    def _best(self, found: Detections) -> Tensor:
        return found._replace(scores=found.scores[..., self._wanted]).best()


class ObjectSlots(Trained):
    """Each object's confidence, box, depth and appearance. A bare detector's appearance is its class scores."""

    def __init__(self, weights: str | Encoder | None) -> None:
        super().__init__(weights)
        if self.model.bidirectional:
            raise InputError("vision.weights is a bidirectional model: it reads future frames, which a vehicle lacks")
        self.spaces = self._spaces()

    def _spaces(self) -> dict[str, Box]:
        return {"objects": unbounded(self.model.selection.slots, 6 + self.model.what_size)}

    def initial_state(self, count: int) -> Tensor:
        return self.model.initial_state(count)

    def forward(self, frames: Tensor, state: Tensor, reset: Tensor) -> tuple[Features, Tensor]:
        objects, state = self.model.encode(frames, state, reset)
        columns = objects.present[..., None], objects.where, objects.depth[..., None], objects.what
        return {"objects": torch.cat(columns, -1)}, state
