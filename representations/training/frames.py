"""The frames that each stage trains and validates on."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple

from tqdm import tqdm

from configs.schema import InputError
from representations.datasets.records import UNSPLIT, Clip, Dataset, Frame, class_table
from representations.datasets.store import FrameStore, Windows
from representations.models.encoder import Encoder
from representations.training.settings import DETECTORS, StageName, TrainSettings
from representations.training.stages import clip_length


class Data(NamedTuple):
    train: Windows
    val: Windows


def read_frames(
    settings: TrainSettings, dataset: Dataset, model: Encoder, stages: Sequence[StageName], cleanup: ExitStack
) -> dict[StageName, Data]:
    """Each stage's training and validation frames. Stages that need the same frames share them."""
    source, val = dataset.first("train", UNSPLIT), dataset.first("val")
    if source is None:
        raise InputError(f"{dataset.source} has no train split; to train on another, give its folder of images")
    split, supervised = dataset.splits[source], stages[0] in DETECTORS
    if supervised and not split.labelled:
        raise InputError(f"{dataset.source} has no labels to train a detector on; give a trained one with init=")
    if "rdir" in stages and not split.clips:
        raise InputError(f"rdir learns from clips, and {dataset.source} has none; give MOT sequences or videos")
    table = class_table(dataset, model.classes) if supervised else None
    height, width = (round(side * settings.augment.detail) for side in model.image_size)
    stores: dict[tuple[str, bool], FrameStore] = {}

    def store(name: str, moving: bool) -> FrameStore:
        key = name, moving and bool(dataset.splits[name].stills)
        if key not in stores:
            clips = _counted(dataset.splits[name].sequences(moving=moving), f"reading {name}")
            stores[key] = cleanup.enter_context(closing(FrameStore(clips, (height, width), table)))
        return stores[key]

    data = {}
    for name in stages:
        moving, length = name == "rdir", clip_length(model, name, settings)
        frames = store(source, moving)
        if name in DETECTORS and not frames.objects:
            raise InputError(f"{dataset.source} has no box of {', '.join(model.classes)} to train on")
        usable = val and (dataset.splits[val].clips or not moving) and (dataset.splits[val].labelled or not supervised)
        held = store(val, moving) if val and usable else None
        data[name] = _divide(frames, held, length, settings.validation.held_out)
        if not held:
            dataset.notes.say(f"with no val split to use, the last {settings.validation.held_out:.0%} is held out")
        if not (len(data[name].train) and len(data[name].val)):
            hint = f" in clips of {length}; lower rdir.sequence.clip_length" if moving else ""
            raise InputError(f"{dataset.source} has too few frames to train and validate on{hint}")
    return data


def _divide(frames: FrameStore, val: FrameStore | None, length: int, share: float) -> Data:
    if val:
        return Data(Windows(frames, length, range(len(frames))), Windows(val, length, range(len(val))))
    # The end is held out in one piece, because neighbouring frames are often near copies.
    starts = Windows(frames, length, range(len(frames))).starts
    cut = int(starts[min(len(starts) - 1, int(len(starts) * (1 - share)))]) if len(starts) else 0
    return Data(Windows(frames, length, range(cut)), Windows(frames, length, range(cut, len(frames))))


def _counted(clips: Iterable[Clip], what: str) -> Iterator[Clip]:
    with tqdm(desc=what, unit=" frames", leave=False, delay=2, mininterval=1) as bar:

        def ticking(frames: Iterable[Frame]) -> Iterator[Frame]:
            for frame in frames:
                bar.update()
                yield frame

        yield from (clip._replace(frames=ticking(clip.frames)) for clip in clips)
