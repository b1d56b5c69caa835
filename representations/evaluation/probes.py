"""Linear probes on z_what: the class of each object (table 3.2), and the sum of a clip's digits (table 4.5)."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from matplotlib.figure import Figure
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.manifold import TSNE
from sklearn.metrics import precision_recall_fscore_support, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from configs.schema import InputError
from representations.datasets.records import Clip
from representations.evaluation.detection import overlaps, partners
from representations.inference.stream import observe
from representations.models.encoder import Encoder


class Objects(NamedTuple):
    """One row for every true object."""

    what: np.ndarray  # (M, D); zeros if it was missed
    found: np.ndarray  # (M,) bool
    classes: np.ndarray  # (M,)


class Sums(NamedTuple):
    """One row for every clip."""

    what: np.ndarray  # (M, D) summed over each frame's objects, then averaged over the frames
    digits: np.ndarray  # (M, 1) true objects
    total: np.ndarray  # (M,) the sum of their values


Rows = TypeVar("Rows", Objects, Sums)


def divide(rows: Rows, held_out: float) -> tuple[Rows, Rows]:
    """The first rows to fit on and the last to score, for data with no splits of its own."""
    cut = round(len(rows.what) * (1 - held_out))
    return type(rows)(*(part[:cut] for part in rows)), type(rows)(*(part[cut:] for part in rows))


def match_objects(model: Encoder, clips: Iterable[Clip]) -> Objects:
    """Pair true and predicted boxes one to one. A true box with no partner at IoU 0.5 is missed."""
    frames = []
    for place, objects in observe(model, clips):
        truth = place.frame.labels
        partner = partners(overlaps(truth.boxes, objects.where.numpy()))
        what, found = np.zeros((len(truth.boxes), model.what_size), np.float32), partner >= 0
        what[found] = objects.what.numpy()[partner[found]]
        frames.append(Objects(what, found, truth.classes))
    return Objects(*map(np.concatenate, zip(*frames, strict=True)))


def classify(fit: Objects, test: Objects, regularisation: float) -> dict[str, float]:
    """Logistic regression, fitted on the objects that were found and scored on all of them."""
    if len(set(fit.classes)) < 2 or not len(test.classes):
        raise InputError("classification needs labelled objects of two or more classes, to fit on and to score")
    predicted, learnt = np.full(len(test.classes), -1), fit.classes[fit.found]
    if len(set(learnt)) > 1 and test.found.any():
        probe = make_pipeline(StandardScaler(), LogisticRegression(C=1 / regularisation, max_iter=500))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            predicted[test.found] = probe.fit(fit.what[fit.found], learnt).predict(test.what[test.found])
    precision, recall, f1, _ = precision_recall_fscore_support(
        test.classes, predicted, labels=np.unique(test.classes), average="macro", zero_division=0
    )
    scores = {"accuracy": (predicted == test.classes).mean(), "precision": precision, "recall": recall, "f1": f1}
    return {key: float(value) for key, value in (scores | {"found": test.found.mean()}).items()}


def sum_clips(model: Encoder, clips: Iterable[Clip], values: Sequence[int]) -> Sums:
    """`values` gives the digit that each class stands for."""
    whats: list[np.ndarray] = []
    digits: list[dict[int, int]] = []
    for place, objects in observe(model, clips):
        if place.number == 0:
            whats.append(np.zeros(model.what_size))
            digits.append({})
        whats[-1] += (objects.what.sum(0).numpy() - whats[-1]) / (place.number + 1)
        labels = place.frame.labels
        digits[-1] |= {identity: values[at] for identity, at in zip(labels.identities, labels.classes, strict=True)}
    counts, totals = [[len(each)] for each in digits], [sum(each.values()) for each in digits]
    return Sums(np.array(whats), np.array(counts), np.array(totals))


def regress(fit: Sums, test: Sums) -> dict[str, float]:
    """Least squares from z_what alone. `count_r2` is what knowing only the true number of digits gives."""
    if min(len(fit.total), len(test.total)) < 2:
        raise InputError("digit_sum needs two or more clips to fit on, and as many to score")
    line = make_pipeline(StandardScaler(), LinearRegression()).fit(fit.what, fit.total)
    return {
        "r2": float(r2_score(test.total, line.predict(test.what))),
        "train_r2": float(r2_score(fit.total, line.predict(fit.what))),
        "count_r2": float(r2_score(test.total, LinearRegression().fit(fit.digits, fit.total).predict(test.digits))),
    }


def plot_tsne(objects: Objects, names: Sequence[str], count: int, seed: int, path: Path) -> None:
    """The first `count` found objects (figure 3.3). With too few to embed, there is no picture."""
    what, classes = objects.what[objects.found][:count], objects.classes[objects.found][:count]
    if len(what) < 5:
        return
    points = TSNE(perplexity=min(30, len(what) / 3), init="random", random_state=seed).fit_transform(what)
    figure = Figure((6, 5), layout="constrained")
    axes = figure.add_subplot(title="t-SNE of z_what", xticks=[], yticks=[])
    shown = np.unique(classes)
    dots = [axes.scatter(points[classes == index, 0], points[classes == index, 1], s=6) for index in shown]
    legend = figure.legend(dots, [names[index] for index in shown], loc="outside right upper", markerscale=2)
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.savefig(path, dpi=100)
