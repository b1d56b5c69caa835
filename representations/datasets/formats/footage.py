"""Unlabelled footage. Each video, camera of a ROS bag, and folder of images in the order of their names is a clip."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from configs.schema import InputError
from representations.datasets.files import IMAGES, files_in, folders_under, read_image
from representations.datasets.records import UNSPLIT, Clip, Dataset, Frame, Split
from representations.datasets.video import open_recording, recordings_in


def read_footage(source: Path) -> Dataset:
    """Everything at or under `source`, as one split."""
    paths = [source] if source.is_file() else footage_in(folders_under(source))
    if not paths:
        raise InputError(f"{source} holds no images or videos, nor ROS bags")
    return Dataset(str(source), (), {UNSPLIT: read_split(paths)})


def footage_in(folders: Iterable[Path]) -> list[Path]:
    return [path for folder in folders for path in [folder] * bool(files_in(folder, IMAGES)) + recordings_in(folder)]


def read_split(paths: Sequence[Path]) -> Split:
    return Split(clips=partial(_clips, paths), labelled=False)


def _clips(paths: Sequence[Path]) -> Iterator[Clip]:
    for path in paths:
        if path.is_dir() or path.suffix.lower() in IMAGES:
            images = files_in(path, IMAGES) if path.is_dir() else [path]
            yield Clip(path.resolve().name, (Frame(read_image(image)) for image in images))
        else:
            yield from (Clip(video.name, map(Frame, video.images()), video.fps) for video in open_recording(path))
