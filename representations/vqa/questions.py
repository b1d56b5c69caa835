"""The 17 answers that the probe chooses from, and questions made from a scene's labels."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from representations.datasets.records import Frame, Labels

ANSWERS = ("yes", "no", *map(str, range(15)))
# A comparison's words, the column of a box that decides it, and the sign of the difference that makes it true.
RELATIONS = (
    ("to the left of", 0, -1),
    ("to the right of", 0, 1),
    ("above", 1, -1),
    ("below", 1, 1),
    ("taller than", 3, 1),
)
EXTREMES = (("leftmost", 0, -1), ("rightmost", 0, 1), ("highest", 1, -1), ("lowest", 1, 1), ("tallest", 3, 1))
MARGIN = 0.05  # of the image; closer comparisons are not asked


class Question(NamedTuple):
    text: str
    answer: int  # an index into ANSWERS
    kind: str


class Asked(NamedTuple):
    image: np.ndarray  # (H, W, 3) uint8 RGB
    questions: Sequence[Question]


def generated(frames: Iterable[Frame], classes: Sequence[str], seed: Sequence[int]) -> Iterator[Asked]:
    random = np.random.default_rng(seed)
    for image, labels in frames:
        drafts = _ask(labels, classes, random)
        yield Asked(
            image, [Question(text, ANSWERS.index(said), kind) for text, said, kind in drafts if said in ANSWERS]
        )


def _ask(labels: Labels, classes: Sequence[str], random: np.random.Generator) -> Iterator[tuple[str, str, str]]:
    """At most one question of each kind, with its answer. Yes and no are equally likely where the scene allows."""
    counts = np.bincount(labels.classes, minlength=len(classes))

    def some_class() -> int:
        """One that is in the scene half of the time."""
        pools = [pool for pool in (np.flatnonzero(counts), np.flatnonzero(counts == 0)) if len(pool)]
        return int(random.choice(pools[random.integers(len(pools))]))

    yield "How many objects are there?", str(counts.sum()), "total"
    if classes:
        counted, sought = some_class(), some_class()
        yield f"How many of the objects are a {classes[counted]}?", str(counts[counted]), "count"
        yield f"Is there a {classes[sought]}?", "yes" if counts[sought] else "no", "presence"
    if len(labels.classes):  # this one is dropped unless the classes are named by numbers, as digits are
        word, column, sign = EXTREMES[random.integers(len(EXTREMES))]
        values = sign * labels.boxes[:, column]
        if (values > values.max() - MARGIN).sum() == 1:
            yield f"Which number is the {word}?", classes[labels.classes[values.argmax()]], "identity"
    if len(lone := np.flatnonzero(counts[labels.classes] == 1)) > 1:
        first, second = random.choice(lone, 2, replace=False)
        words, column, sign = RELATIONS[random.integers(len(RELATIONS))]
        gap = sign * (labels.boxes[first, column] - labels.boxes[second, column])
        if abs(gap) >= MARGIN:
            one, other = classes[labels.classes[first]], classes[labels.classes[second]]
            yield f"Is the {one} {words} the {other}?", "yes" if gap > 0 else "no", "relation"
