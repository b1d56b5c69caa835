"""Count frames and boxes as a command reads them, and print what it read."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from configs.schema import InputError
from representations.datasets.records import SPLITS, UNSPLIT, Clip, Dataset, Frame, Split


@dataclass
class Count:
    """What one pass over a split's stills, or over its clips, has given so far."""

    frames: int = 0
    clips: int = 0
    boxes: Counter[int] = field(default_factory=Counter)  # by class

    def count(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for frame in frames:
            self.frames += 1
            self.boxes.update(frame.labels.classes.tolist())
            yield frame


def _stills(source: Callable[[], Iterable[Frame]], passes: list[Count]) -> Iterator[Frame]:
    passes.append(Count())
    return passes[-1].count(source())


def _clips(source: Callable[[], Iterable[Clip]], passes: list[Count]) -> Iterator[Clip]:
    passes.append(this := Count())
    for clip in source():
        this.clips += 1
        yield clip._replace(frames=this.count(clip.frames))


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def _lines(name: str, split: Split, passes: Sequence[Count], classes: Sequence[str]) -> Iterator[str]:
    if not any(each.frames for each in passes):
        yield f"{name}: {_counted(len(split.files), 'frame', 'frames') + ', ' if split.files else ''}not used"
    for moving in (False, True):
        if alike := [each for each in passes if each.frames and bool(each.clips) == moving]:
            read = max(alike, key=lambda each: each.frames)
            frames = _counted(read.frames, "frame", "frames")
            if moving:
                frames += f" in {_counted(read.clips, 'clip', 'clips')}"
            elif len(split.files) > read.frames:
                frames += f" of {len(split.files):,}"
            boxes = _counted(read.boxes.total(), "box", "boxes") if split.labelled else "no labels"
            kinds = ", ".join(f"{classes[at]}: {count:,}" for at, count in sorted(read.boxes.items()))
            yield f"{name}: {frames}, {boxes}" + (f" ({kinds})" if kinds else "")


@contextmanager
def census(dataset: Dataset, verb: str = "Read") -> Iterator[Dataset]:
    """The same data, counted. The counts are printed when the block ends, also if the data is refused."""
    passes: dict[str, list[Count]] = {name: [] for name in dataset.splits}

    def report() -> None:
        names = filter(passes.__contains__, (*SPLITS, UNSPLIT))
        lines = [line for name in names for line in _lines(name, dataset.splits[name], passes[name], dataset.classes)]
        print(f"{verb} {dataset.source}", *lines, *dataset.notes.lines(), sep="\n  ", flush=True)

    splits = {
        name: split._replace(
            stills=partial(_stills, split.stills, passes[name]) if split.stills else None,
            clips=partial(_clips, split.clips, passes[name]) if split.clips else None,
        )
        for name, split in dataset.splits.items()
    }
    try:
        yield replace(dataset, splits=splits)
    except InputError:
        report()
        raise
    report()
