"""The perceptions that wrap a model from `representations`."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor

from configs.schema import InputError
from perception.base import BOX, Features, Perception, unbounded
from representations import checkpoint
from representations.detectors.detector import Detections
from representations.detectors.tiny_yolo import TinyYolo
from representations.models.encoder import Encoder

GATE = "gate"


class Trained(Perception):
    traceable = True

    def __init__(self, weights: str | Encoder | None) -> None:
        super().__init__()
        if weights is None:
            raise InputError("this vision needs vision.weights=PATH, the model.pt of a representations.train run")
        self.model = weights if isinstance(weights, Encoder) else checkpoint.load(str(weights), diffusion=False)
        self.image_size = self.model.image_size

    def saved(self) -> dict[str, Any]:
        return checkpoint.to_plain(self.model)

    @classmethod
    def restored(cls, arguments: Mapping[str, Any], saved: Mapping[str, Any]) -> Self:
        return cls(**{**arguments, "weights": checkpoint.from_plain(saved, "its perception")})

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
        # A detector of many classes would otherwise report whichever object it is surest of.
        classes = [name.casefold() for name in self.model.classes]
        if len(classes) > 1 and GATE not in classes:
            raise InputError(f"vision.weights has no class named {GATE}: its classes are {', '.join(classes)}")
        self._gate = classes.index(GATE) if GATE in classes else 0

        blank = torch.zeros(1, *self.model.image_size, 3, dtype=torch.uint8)
        with torch.no_grad():
            features, _ = self(blank, self.initial_state(1), torch.ones(1, dtype=torch.bool))
        fixed = {"box": BOX, "pixels": Box(0, 255, blank.shape[1:], np.uint8)}
        self.spaces = {name: fixed.get(name) or unbounded(*value.shape[1:]) for name, value in features.items()}

    def forward(self, frames: Tensor, state: Tensor, reset: Tensor) -> tuple[Features, Tensor]:
        if isinstance(self.model, TinyYolo) and self.exits == ("basic",):
            return {"basic": self.model.basic(frames)}, state
        found: Detections = self.model(frames)
        exits = {"box": self._best(found), "basic": found.trunk[0], "raw": found.pyramid[0], "pixels": frames}
        return {name: exits[name] for name in self.exits}, state

    def detections(self, frames: Tensor) -> Tensor:
        return self._best(self.model(frames))[:, None]

    def _best(self, found: Detections) -> Tensor:
        return found._replace(scores=found.scores[..., self._gate : self._gate + 1]).best()


class ObjectSlots(Trained):
    """Each object's confidence, box, depth and appearance. A bare detector's appearance is its class scores."""

    def __init__(self, weights: str | Encoder | None) -> None:
        super().__init__(weights)
        if self.model.bidirectional:
            raise InputError("vision.weights is a bidirectional model: it reads future frames, which a vehicle lacks")
        self.spaces = {"objects": unbounded(self.model.selection.slots, 6 + self.model.what_size)}

    def initial_state(self, count: int) -> Tensor:
        return self.model.initial_state(count)

    def forward(self, frames: Tensor, state: Tensor, reset: Tensor) -> tuple[Features, Tensor]:
        objects, state = self.model.encode(frames, state, reset)
        columns = objects.present[..., None], objects.where, objects.depth[..., None], objects.what
        return {"objects": torch.cat(columns, -1)}, state
