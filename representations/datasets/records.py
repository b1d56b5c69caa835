"""What every data source yields. Sources are lazy, so only one frame's pixels need be in memory."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from configs.schema import InputError

SPLITS = ("train", "val", "test")
UNSPLIT = "all"
MAX_CLASSES = 10_000
ANY_CLASS = "object"  # the class of a single-class detector that was trained on several


class Labels(NamedTuple):
    """The M true objects in one frame."""

    boxes: np.ndarray  # (M, 4) float32 centre x, centre y, width, height, as fractions of the image
    classes: np.ndarray  # (M,) int64
    identities: np.ndarray  # (M,) int64, constant through a clip

    def only(self, keep: np.ndarray) -> "Labels":
        return Labels(self.boxes[keep], self.classes[keep], self.identities[keep])

    def renumbered(self, table: np.ndarray) -> "Labels":
        """With classes looked up in a table from `class_table`, and without those that it drops."""
        classes = table[self.classes]
        return self._replace(classes=classes).only(classes >= 0)


def labels_of(edges: ArrayLike, classes: ArrayLike, identities: ArrayLike | None = None) -> Labels:
    """From boxes as (left, top, right, bottom). They are cut to the image, and those wholly outside are dropped."""
    low, high = np.split(np.asarray(edges, float).reshape(-1, 4).clip(0, 1), 2, axis=1)
    boxes = np.hstack([(low + high) / 2, high - low]).astype(np.float32)
    identities = np.arange(len(boxes)) if identities is None else identities
    labels = Labels(boxes, np.asarray(classes, np.int64), np.asarray(identities, np.int64))
    return labels.only(boxes[:, 2:].min(1) > 0)


def edges_of(boxes: np.ndarray) -> np.ndarray:
    """(M, 4) centres and sizes as (left, top, right, bottom)."""
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


NO_LABELS = labels_of([], [])


class Frame(NamedTuple):
    image: np.ndarray  # (H, W, 3) uint8 RGB
    labels: Labels = NO_LABELS


class Clip(NamedTuple):
    name: str
    frames: Iterable[Frame]  # may be read only once
    fps: float | None = None


class Split(NamedTuple):
    """Unrelated frames, clips, or both. Each call starts a new pass."""

    stills: Callable[[], Iterable[Frame]] | None = None
    clips: Callable[[], Iterable[Clip]] | None = None
    labelled: bool = True
    files: Sequence[Path] = ()  # of the stills, if they are on disk

    def sequences(self, *, moving: bool) -> Iterable[Clip]:
        """The clips if `moving`, else the stills as clips of one frame. A split that has only one kind gives that."""
        if self.clips and (moving or not self.stills):
            return self.clips()
        assert self.stills
        return (Clip("", [frame]) for frame in self.stills())

    def frames(self) -> Iterator[Frame]:
        return (frame for clip in self.sequences(moving=False) for frame in clip.frames)


class Notes:
    """What a reader left out or had to assume, for the command to print. A second pass adds nothing new."""

    def __init__(self) -> None:
        self._remarks: dict[str, None] = {}
        self._places: dict[str, dict[str, None]] = defaultdict(dict)

    def say(self, remark: str) -> None:
        self._remarks[remark] = None

    def count(self, what: str, place: str) -> None:
        self._places[what][place] = None

    def drop(self, what: str, place: str) -> None:
        self.count(f"left out, {what}", place)

    def inside(
        self, edges: ArrayLike, classes: ArrayLike, identities: ArrayLike | None, places: Sequence[str]
    ) -> Labels:
        """`labels_of`, with a note of each box that it drops."""
        labels = labels_of(edges, classes, identities)
        if len(labels.boxes) < len(places):
            for at in np.setdiff1d(range(len(places)), labels_of(edges, classes).identities):
                self.drop("boxes with no area inside the image", places[at])
        return labels

    def lines(self) -> list[str]:
        counts = (f"{what}: {len(places):,} (as {next(iter(places))})" for what, places in self._places.items())
        return [*self._remarks, *counts]


@dataclass(frozen=True)
class Dataset:
    source: str  # how messages name it
    classes: tuple[str, ...]
    splits: Mapping[str, Split]  # some of SPLITS, or UNSPLIT
    notes: Notes = field(default_factory=Notes)

    def first(self, *names: str) -> str | None:
        """The first of these splits that the set has."""
        return next((name for name in names if name in self.splits), None)


def folded(name: str) -> str:
    """A name without its case, and with its accents spelt in one way."""
    return unicodedata.normalize("NFC", name).casefold()


def class_table(dataset: Dataset, wanted: Sequence[str]) -> np.ndarray:
    """For each class of the data, its index in `wanted` (a model's classes), or -1."""
    have, notes = dataset.classes, dataset.notes
    if tuple(wanted) == (ANY_CLASS,):
        if len(have) > 1:
            notes.say("the model has one class for all objects, so the classes are merged")
        return np.zeros(len(have), np.int64)
    loose = {folded(name): at for at, name in enumerate(wanted)}
    table = np.array([wanted.index(name) if name in wanted else loose.get(folded(name), -1) for name in have], np.int64)
    if not have or (table >= 0).any():
        if unknown := [name for name, at in zip(have, table, strict=True) if at < 0]:
            notes.say(f"the model has no class {', '.join(unknown)}, so those boxes are left out")
        return table
    # A folder with no list of names calls its classes by their numbers, and a lone class needs no name.
    numbered = have == tuple(map(str, range(len(have))))
    if len(have) == len(wanted) == 1 or (numbered and len(have) <= len(wanted)):
        notes.say("; ".join(f"class {mine} is taken for {theirs}" for mine, theirs in zip(have, wanted, strict=False)))
        return np.arange(len(have))
    advice = "; name them in a classes.txt, one to a line" if numbered else ""
    raise InputError(f"{dataset.source} has classes {', '.join(have)}, and none of {', '.join(wanted)}{advice}")
