"""Average precision (equation 1.20) and mean IoU (equation 1.16)."""

from array import array
from collections import defaultdict

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from representations.detectors.detector import Detections, Detector
from representations.models.boxes import iou
from representations.models.encoder import ObjectLatents, Targets

MATCH_IOU = 0.5
FLOOR = 0.001  # the lowest confidence that the precision-recall curve follows
MIN_SLOTS = 32


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(A, B) IoU of every box of `first` with every box of `second`."""
    return iou(torch.tensor(first)[:, None], torch.tensor(second)[None]).numpy()


def partners(overlap: np.ndarray) -> np.ndarray:
    """The column that each row is paired with, one to one and at IoU 0.5 or more; -1 for a row with none."""
    rows, columns = linear_sum_assignment(overlap * (overlap >= MATCH_IOU), maximize=True)
    partner = np.full(len(overlap), -1)
    partner[rows] = np.where(overlap[rows, columns] >= MATCH_IOU, columns, -1)
    return partner


def candidates(detector: Detector, frames: Tensor) -> ObjectLatents:
    """A detector's objects down to any confidence, which average precision needs."""
    found: Detections = detector(frames)
    slots = max(detector.selection.slots, MIN_SLOTS)
    everything = detector.selection.model_copy(update={"slots": slots, "threshold": 0.0})
    return found.objects(*found.select(everything)).blanked()


def hits(overlap: np.ndarray) -> np.ndarray:
    """Which predictions (rows, best first) claim a true box (column) that no better one has claimed."""
    free, found = np.ones(overlap.shape[1], bool), np.zeros(len(overlap), bool)
    for row in np.flatnonzero((overlap >= MATCH_IOU).any(1)):
        column = (overlap[row] * free).argmax()
        if free[column] and overlap[row, column] >= MATCH_IOU:
            found[row], free[column] = True, False
    return found


def average_precision(confidence: np.ndarray, hit: np.ndarray, truths: int) -> float:
    """The area under the precision-recall curve, each precision raised to the best at any higher recall."""
    hit = hit[np.argsort(-confidence, kind="stable")]
    precision = hit.cumsum() / np.arange(1, len(hit) + 1)
    return float((np.maximum.accumulate(precision[::-1])[::-1] * hit).sum() / truths)


class ClassScore:
    """One class's predictions against its true boxes."""

    def __init__(self) -> None:
        self.confidence, self.hit = array("f"), array("b")
        self.truths, self.overlap = 0, 0.0

    def add(self, boxes: np.ndarray, confidence: np.ndarray, truth: np.ndarray) -> None:
        """One frame. Its n true boxes are paired with its n most confident predictions; one left over has IoU 0."""
        overlap = overlaps(boxes, truth)
        counted = confidence >= FLOOR
        self.confidence.extend(confidence[counted])
        self.hit.extend(hits(overlap[counted]).tolist())
        self.truths += len(truth)
        self.overlap += float(overlap[linear_sum_assignment(overlap[: len(truth)], maximize=True)].sum())

    def summary(self, threshold: float) -> dict[str, float]:
        confidence, hit = np.asarray(self.confidence), np.asarray(self.hit, bool)
        reported = hit[confidence >= threshold]
        return {
            "ap50": average_precision(confidence, hit, self.truths),
            "iou": self.overlap / self.truths,
            "precision": float(reported.sum() / max(1, len(reported))),
            "recall": float(reported.sum() / self.truths),
        }


class DetectionScore:
    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self.scores: dict[int, ClassScore] = defaultdict(ClassScore)

    def add(self, frames: Tensor, targets: Targets) -> None:
        self.add_objects(candidates(self.detector, frames), targets)

    def add_objects(self, objects: ObjectLatents, targets: Targets) -> None:
        columns = (part.cpu().numpy() for part in (objects.where, objects.present, objects.label, *targets))
        for boxes, confidence, labels, truth, classes in zip(*columns, strict=True):
            for index in {*labels.tolist(), *classes.tolist()} - {-1}:
                self.scores[index].add(boxes[labels == index], confidence[labels == index], truth[classes == index])

    def by_class(self) -> dict[str, dict[str, float]]:
        """The measures of each class that has a true box."""
        names, threshold = self.detector.classes, self.detector.selection.threshold
        return {names[at]: score.summary(threshold) for at, score in sorted(self.scores.items()) if score.truths}

    def result(self) -> dict[str, float]:
        """The mean over classes; empty if there was no true box."""
        classes = list(self.by_class().values())
        return {key: float(np.mean([each[key] for each in classes])) for key in (classes[0] if classes else ())}
