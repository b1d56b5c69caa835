"""Tracking by the Hungarian algorithm (section 4.4.2), scored by TrackEval's HOTA (equation 1.25)."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from trackeval.metrics import HOTA

from representations.datasets.records import Clip, Labels
from representations.evaluation.detection import overlaps
from representations.evaluation.settings import Tracking
from representations.inference.stream import observe
from representations.models.encoder import Encoder

Similarity = Callable[[np.ndarray, np.ndarray], np.ndarray]


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    first, second = (each / np.linalg.norm(each, axis=1, keepdims=True).clip(1e-12) for each in (first, second))
    return first @ second.T


class Tracker:
    """Gives each frame's objects the identities of the tracks that they are most like.

    A track is one vector: a running mean, with weight `memory` on the past, of what it has been matched to. It ends
    after more than `patience` frames with no match.
    """

    def __init__(self, size: int, similarity: Similarity, least: float, patience: int, memory: float) -> None:
        self.similarity, self.least, self.patience, self.memory = similarity, least, patience, memory
        self.vectors = np.zeros((0, size), np.float32)
        self.identities, self.unseen = np.zeros(0, int), np.zeros(0, int)
        self.started = 0

    def assign(self, vectors: np.ndarray) -> np.ndarray:
        gain = self.similarity(vectors, self.vectors) - self.least
        rows, tracks = linear_sum_assignment(gain.clip(min=0), maximize=True)
        alike = gain[rows, tracks] >= 0
        rows, tracks = rows[alike], tracks[alike]

        identities, new = np.empty(len(vectors), int), np.setdiff1d(np.arange(len(vectors)), rows)
        identities[rows], identities[new] = self.identities[tracks], self.started + np.arange(len(new))
        self.started += len(new)
        self.vectors[tracks] += (1 - self.memory) * (vectors[rows] - self.vectors[tracks])
        self.unseen += 1
        self.unseen[tracks] = 0
        alive = self.unseen <= self.patience
        self.vectors = np.concatenate([self.vectors[alive], vectors[new]])
        self.identities = np.concatenate([self.identities[alive], identities[new]])
        self.unseen = np.concatenate([self.unseen[alive], np.zeros(len(new), int)])
        return identities


class Tracked(NamedTuple):
    """One clip, frame by frame. The two sets of tracks have the same boxes."""

    name: str
    image_size: Sequence[int]
    truth: list[Labels]
    by_latents: list[Labels]
    by_iou: list[Labels]


def track(model: Encoder, clips: Iterable[Clip], settings: Tracking) -> list[Tracked]:
    results: list[Tracked] = []
    for place, objects in observe(model, clips):
        if place.number == 0:
            results.append(Tracked(place.clip.name, place.frame.image.shape[:2], [], [], []))
            looks = Tracker(model.what_size, cosines, settings.min_cosine, settings.patience, settings.memory)
            places = Tracker(4, overlaps, settings.min_iou, settings.patience, memory=0)
        boxes, classes = objects.where.numpy(), objects.label.numpy()
        results[-1].truth.append(place.frame.labels)
        results[-1].by_latents.append(Labels(boxes, classes, looks.assign(objects.what.numpy())))
        results[-1].by_iou.append(Labels(boxes, classes, places.assign(boxes)))
    return results


def hota(clips: Iterable[tuple[Sequence[Labels], Sequence[Labels]]]) -> dict[str, float]:
    """HOTA and its detection and association parts, 0 to 100, over pairs of true and predicted clips.

    Classes are not compared.
    """
    metric, scores = HOTA(), {}
    for at, (truth, predicted) in enumerate(clips):
        similarity = [overlaps(a.boxes, b.boxes).astype(float) for a, b in zip(truth, predicted, strict=True)]
        data: dict[str, object] = {"similarity_scores": similarity}
        for side, frames in (("gt", truth), ("tracker", predicted)):
            everyone = np.concatenate([frame.identities for frame in frames])
            distinct = np.unique(everyone)  # TrackEval wants identities numbered from 0 with no gaps
            data[f"{side}_ids"] = [np.searchsorted(distinct, frame.identities) for frame in frames]
            data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(distinct), len(everyone)
        scores[at] = metric.eval_sequence(data)
    combined = metric.combine_sequences(scores)
    return {name.lower(): 100 * float(combined[name].mean()) for name in ("HOTA", "DetA", "AssA")}
