"""MOTChallenge sequences: frames in img1/ or one video, with gt/gt.txt and seqinfo.ini."""

import configparser
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from configs.schema import InputError
from representations.datasets.files import (
    IMAGES,
    VIDEOS,
    Row,
    Video,
    files_in,
    read_image,
    read_names,
    read_rows,
    read_text,
)
from representations.datasets.records import Clip, Frame, Labels, Split, edges_of, labels_of

TRUTH, NAMES, INFO = "gt/gt.txt", "gt/labels.txt", "seqinfo.ini"
FORM = "'frame,id,left,top,width,height' and up to four more numbers"


class Entry(NamedTuple):
    row: Row
    edges: tuple[float, float, float, float]  # left, top, right, bottom, in pixels from 0
    label: int


def is_sequence(folder: Path) -> bool:
    return (folder / TRUTH).is_file() or (folder / INFO).is_file() or (folder / "img1").is_dir()


def _names(folder: Path) -> tuple[str, ...]:
    return read_names(folder / NAMES) if (folder / NAMES).is_file() else ("person",)


def class_names(folders: Iterable[Path]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for folder in folders for name in _names(folder)))


def _read_truth(folder: Path, classes: Sequence[str]) -> dict[int, dict[int, Entry]]:
    """Entries by frame and identity.

    Column 8 is a class only beside a labels.txt. In MOT15 it is a world coordinate, and later benchmarks mark
    every class but pedestrians as ignored in column 7.
    """
    frames: dict[int, dict[int, Entry]] = defaultdict(dict)
    if not (folder / TRUTH).is_file():
        return frames
    names = _names(folder)
    for row in read_rows(folder / TRUTH, range(8 if len(names) > 1 else 6, 11), FORM):
        frame, identity = row.integer(0, "frame", 1, 10**9), row.integer(1, "id", 0, 10**15)
        if row.values[6:7] == [0]:
            continue
        left, top, width, height = row.values[2:6]
        if min(width, height) <= 0:
            raise row.refuse("the width and the height must be positive")
        if identity in frames[frame]:
            raise row.refuse(f"id {identity} is already in frame {frame}")
        name = names[row.integer(7, "class", 1, len(names)) - 1 if len(names) > 1 else 0]
        frames[frame][identity] = Entry(
            row, (left - 1, top - 1, left - 1 + width, top - 1 + height), classes.index(name)
        )
    return frames


def _read_info(folder: Path) -> tuple[str, float | None]:
    """The folder of frames and the frame rate."""
    info = configparser.ConfigParser(interpolation=None)
    try:
        if (folder / INFO).is_file():
            info.read_string(read_text(folder / INFO))
        return info.get("Sequence", "imDir", fallback="img1"), info.getfloat("Sequence", "frameRate", fallback=None)
    except (configparser.Error, ValueError) as error:
        raise InputError(f"cannot read {folder / INFO}: {' '.join(str(error).split())}") from None


def _images(folder: Path, name: str) -> Iterator[np.ndarray]:
    if (folder / name).is_dir() and (paths := files_in(folder / name, IMAGES)):
        # Frames are matched to the truth by position, so a lost one would shift all that follow.
        if all(path.stem.isdecimal() for path in paths):
            for number, path in enumerate(paths, min(int(paths[0].stem), 1)):
                if int(path.stem) != number:
                    raise InputError(f"{folder / name} has {path.name} where frame {number} should be")
        return map(read_image, paths)
    if len(videos := files_in(folder, VIDEOS)) != 1:
        raise InputError(f"{folder} needs frames in {name}/ or one video; it has {len(videos)} videos")
    return Video.open(videos[0]).images()


def read_sequence(folder: Path, classes: Sequence[str]) -> Clip:
    name, fps = _read_info(folder)
    truth = _read_truth(folder, classes)

    def frames() -> Iterator[Frame]:
        number = 0
        for number, image in enumerate(_images(folder, name), 1):
            entries = truth.pop(number, {})
            edges = np.reshape([entry.edges for entry in entries.values()], (-1, 4)) / np.tile(image.shape[1::-1], 2)
            yield Frame(image, labels_of(edges, [entry.label for entry in entries.values()], list(entries)))
        for late, entries in truth.items():
            raise next(iter(entries.values())).row.refuse(f"frame {late} is past the last one, {number}")

    return Clip(folder.resolve().name, frames(), fps)


def read_split(folders: Sequence[Path], classes: Sequence[str]) -> Split:
    labelled = [(folder / TRUTH).is_file() for folder in folders]
    if any(labelled) and not all(labelled):
        raise InputError(f"{folders[labelled.index(False)]} has no {TRUTH}, but the sequences beside it do")
    return Split(clips=lambda: (read_sequence(folder, classes) for folder in folders), labelled=all(labelled))


def rows_of(number: int, labels: Labels, image_size: Sequence[int]) -> str:
    """One frame's lines of a 9-column MOT file, where frames, pixels, ids and classes all count from 1."""
    edges = edges_of(labels.boxes) * np.tile(image_size[1::-1], 2)
    return "".join(
        f"{number},{identity + 1},{left + 1:.3f},{top + 1:.3f},{right - left:.3f},{bottom - top:.3f},1,{label + 1},1\n"
        for (left, top, right, bottom), label, identity in zip(edges, labels.classes, labels.identities, strict=True)
    )


def write_sequence(folder: Path, clip: Clip, classes: Sequence[str]) -> None:
    (folder / "img1").mkdir(parents=True)
    (folder / "gt").mkdir()
    (folder / NAMES).write_text("".join(f"{name}\n" for name in classes), encoding="utf-8")
    with (folder / TRUTH).open("w") as truth:
        for number, (image, labels) in enumerate(clip.frames, 1):
            Image.fromarray(image).save(folder / "img1" / f"{number:06d}.png", compress_level=1)
            truth.write(rows_of(number, labels, image.shape))
    height, width = image.shape[:2]
    info = {"name": clip.name, "imDir": "img1", "frameRate": f"{clip.fps:g}", "seqLength": number}
    info |= {"imWidth": width, "imHeight": height, "imExt": ".png"}
    (folder / INFO).write_text("[Sequence]\n" + "".join(f"{key}={value}\n" for key, value in info.items()))
