"""Object-to-representation matching (section 5.4.2): edit one latent, and ask an oracle detector what changed."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from configs.schema import InputError
from representations.datasets.files import resized
from representations.datasets.records import Labels
from representations.datasets.store import pad
from representations.detectors.detector import Detector
from representations.evaluation.detection import MATCH_IOU, DetectionScore, candidates, overlaps, partners
from representations.evaluation.fidelity import shifted_rows
from representations.inference.pictures import SHEET_FRAMES, captioned_sheet
from representations.models.boxes import iou
from representations.models.encoder import ObjectLatents
from representations.models.layers import as_frames
from representations.objects.encoder import ObjectEncoder, Scene

TRACE_IOU = 0.1  # a box that belongs to no other object, and overlaps the removed one this much, is a trace of it
PLACES = 16  # drawn for a move, of which the emptiest is taken


class Sighting(NamedTuple):
    """What the oracle makes of the M true objects in one picture."""

    found: np.ndarray  # (M,) bool: it has a box there
    named: np.ndarray  # (M,) bool: and of the right class
    strays: np.ndarray  # (S, 4) its boxes that belong to no true object

    @classmethod
    def of(cls, seen: ObjectLatents, truth: Labels) -> "Sighting":
        boxes = seen.where.numpy()
        partner = partners(overlaps(truth.boxes, boxes))
        named = np.append(seen.label.numpy(), -1)[partner] == truth.classes
        return cls(partner >= 0, named, np.delete(boxes, partner[partner >= 0], 0))


class Verdict(NamedTuple):
    was_drawn: bool  # without this, an object that never appeared would count as removed
    is_gone: bool
    others_stay: bool  # each is still found and named if it was, and nothing new appears

    @classmethod
    def on(cls, before: ObjectLatents, after: ObjectLatents, truth: Labels, target: int) -> "Verdict":
        """From the oracle's objects in one frame's drawings, with and without the latent of true object `target`."""
        others = np.arange(len(truth.classes)) != target
        first, second = Sighting.of(before, truth), Sighting.of(after, truth.only(others))
        traces = overlaps(second.strays, truth.boxes[[target]])[:, 0] >= TRACE_IOU
        lost = (first.found[others] & ~second.found) | (first.named[others] & ~second.named)
        stay = not lost.any() and (~traces).sum() <= len(first.strays)
        return cls(bool(first.found[target]), not traces.any(), bool(stay))


class Removal:
    """One try in each frame: a true object that has a latent is removed, and in another drawing moved."""

    def __init__(self, model: ObjectEncoder, oracle: Detector, seed: int) -> None:
        self.model, self.oracle, self.random = model, oracle, np.random.default_rng(seed)
        names = ("ap50", "input_ap50", "removed_ap50", "removed_input_ap50", "shuffled_ap50", "swapped_ap50")
        self.scores = {name: DetectionScore(oracle) for name in names}
        self.counts: Counter[str] = Counter()
        self.sheet: Image.Image | None = None

    def add(self, frames: Tensor, scene: Scene, truths: list[Labels]) -> None:
        """`frames` (N, H, W, 3) gave `scene`. `truths` have the oracle's class numbers."""
        targets, chosen = self._choose(scene.objects, truths)
        rest = [truth.only(np.arange(len(truth.classes)) != at) for truth, at in zip(truths, targets, strict=True)]
        goals = np.stack([self._goal(truth, at) for truth, at in zip(truths, targets, strict=True)])
        edits = {
            "reconstruction": scene,
            "one removed": scene.without(chosen),
            "one moved": scene.moved(chosen, torch.from_numpy(goals[:, :2]).to(chosen.device)),
            "latents swapped": self._swapped(scene),
        }
        seed = int(self.random.integers(2**32))  # the same noise, so that only the edit differs
        drawn = [as_frames(self.model.draw(each, seed)) for each in edits.values()]
        inputs, whole, removed, shifted, swapped = map(self._look, (frames, *drawn))

        taken = np.stack(
            [truth.boxes[at] if at >= 0 else np.zeros(4) for truth, at in zip(truths, targets, strict=True)]
        )
        elsewhere = iou(inputs.where, torch.from_numpy(taken)[:, None]) < MATCH_IOU
        for name, objects, labels in (
            ("ap50", whole, truths),
            ("input_ap50", inputs, truths),
            ("removed_ap50", removed, rest),
            ("removed_input_ap50", inputs._replace(present=inputs.present * elsewhere).blanked(), rest),
            ("shuffled_ap50", ObjectLatents(*map(shifted_rows, whole)), truths),
            ("swapped_ap50", swapped, truths),
        ):
            self.scores[name].add_objects(objects, pad(labels))
        self.counts["frames"] += len(frames)
        for at in np.flatnonzero(targets >= 0).tolist():
            seen = (self._confident(each).of_frame(at) for each in (whole, removed, shifted))
            self._judge(*seen, truth=truths[at], target=targets[at], goal=goals[at])
        if self.sheet is None:
            rows = {"input": frames, **dict(zip(edits, drawn, strict=True))}
            marks = {"input": taken, "one removed": taken, "one moved": goals}
            self.sheet = captioned_sheet({name: row[:SHEET_FRAMES] for name, row in rows.items()}, marks)

    def _choose(self, objects: ObjectLatents, truths: list[Labels]) -> tuple[np.ndarray, Tensor]:
        """Each frame's true object (-1 if none has a latent), and as a mask (N, K) the slot that matches it."""
        targets, chosen = np.full(len(truths), -1), torch.zeros_like(objects.present, dtype=torch.bool)
        for at, (truth, boxes) in enumerate(zip(truths, objects.blanked().where.cpu().numpy(), strict=True)):
            slots = partners(overlaps(truth.boxes, boxes))
            if (slots >= 0).any():
                targets[at] = self.random.choice(np.flatnonzero(slots >= 0))
                chosen[at, slots[targets[at]]] = True
        return targets, chosen

    def _goal(self, truth: Labels, target: int) -> np.ndarray:
        """(4,) the target's box at a new place within the image, as clear of every true box as can be found."""
        if target < 0:
            return np.zeros(4, np.float32)
        sizes = np.tile(truth.boxes[target, 2:], (PLACES, 1))
        boxes = np.hstack([self.random.uniform(sizes / 2, 1 - sizes / 2), sizes]).astype(np.float32)
        return boxes[overlaps(boxes, truth.boxes).sum(1).argmin()]

    def _swapped(self, scene: Scene) -> Scene:
        """Every box where it was, with the latent of another object in the batch."""
        what, filled = scene.objects.what.clone(), scene.objects.present > 0
        what[filled] = shifted_rows(what[filled])
        return scene._replace(objects=scene.objects._replace(what=what))

    def _look(self, frames: Tensor) -> ObjectLatents:
        fitted = np.stack([resized(frame, self.oracle.image_size) for frame in frames.cpu().contiguous().numpy()])
        objects = candidates(self.oracle, torch.from_numpy(fitted).to(self.oracle.device))
        return ObjectLatents(*(part.cpu() for part in objects))

    def _confident(self, objects: ObjectLatents) -> ObjectLatents:
        return objects._replace(present=objects.present * (objects.present >= self.oracle.selection.threshold))

    def _judge(self, *seen: ObjectLatents, truth: Labels, target: int, goal: np.ndarray) -> None:
        whole, removed, shifted = seen
        verdict = Verdict.on(whole, removed, truth, target)
        # A move is a removal in a scene that has one more object, at the goal, which must then be named.
        both = Labels(*(np.concatenate([part, part[[target]]]) for part in truth))
        both.boxes[-1] = goal
        arrived = Sighting.of(shifted, both).named[-1] and all(Verdict.on(whole, shifted, both, target))
        self.counts.update({name: int(value) for name, value in verdict._asdict().items()})
        self.counts.update(tries=1, removal=int(all(verdict)), move=int(arrived))

    def result(self) -> dict[str, float]:
        if not (tries := self.counts["tries"]):
            raise InputError("the model finds none of the labelled objects, so there is nothing to remove")
        # A set of lone objects has nothing left to score once they are removed.
        metrics = {name: result["ap50"] for name, score in self.scores.items() if (result := score.result())}
        if not metrics["input_ap50"]:
            raise InputError("the oracle finds no labelled object even in the inputs; give another with oracle=")
        metrics["ap50_ratio"] = metrics["ap50"] / metrics["input_ap50"]
        shares = {name: self.counts[name] / tries for name in ("removal", *Verdict._fields, "move")}
        return metrics | shares | {"tries": tries, "frames": self.counts["frames"]}
