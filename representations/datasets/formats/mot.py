"""MOTChallenge sequences: frames in img1/ or one video, with gt/gt.txt and seqinfo.ini."""

import configparser
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from configs.schema import InputError, one_line
from representations.datasets.bags import is_bag
from representations.datasets.files import IMAGES, files_in, folders_under, read_image, read_text
from representations.datasets.formats.rows import Row, read_names, read_rows
from representations.datasets.records import Clip, Frame, Labels, Notes, Split, edges_of
from representations.datasets.video import open_recording, recordings_in

TRUTH, NAMES, INFO = "gt/gt.txt", "gt/labels.txt", "seqinfo.ini"
FORM = "'frame,id,left,top,width,height' and up to four more numbers"
MAX_IDENTITY = 10**15
NOT_PEDESTRIANS = range(2, 14)  # MOT16's classes, such as cars, reflections and crowds
COPY = re.compile(r"(MOT17-\d+)-(DPM|FRCNN|SDP)")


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


def without_copies(folders: Iterable[Path], notes: Notes) -> list[Path]:
    """MOT17 holds each sequence three times, with the same frames and truth beside three detectors' boxes."""
    kept: dict[Path, Path] = {}
    for folder in folders:
        match = COPY.fullmatch(folder.name)
        if kept.setdefault(folder.with_name(match[1]) if match else folder, folder) != folder:
            notes.drop("copies of a sequence for another detector", str(folder))
    return list(kept.values())


def _scored_rows(folder: Path, notes: Notes) -> Iterator[Row]:
    """As in TrackEval, without the rows that column 7 marks as ignored, or that MOT16 and later give another class."""
    rows = list(read_rows(folder / TRUTH, range(8 if len(_names(folder)) > 1 else 6, 11), FORM))
    # MOT15 has ten columns, of which the eighth is a world coordinate.
    pedestrians = not (folder / NAMES).is_file() and any(len(row.values) == 9 and row.values[7] == 1 for row in rows)
    for row in rows:
        if row.values[6:7] == [0]:
            notes.drop("boxes marked as ignored", row.place)
        elif pedestrians and len(row.values) == 9 and row.values[7] in NOT_PEDESTRIANS:
            notes.drop(f"boxes that are not of class 1, with no {NAMES} to name theirs", row.place)
        else:
            yield row


def _read_truth(folder: Path, classes: Sequence[str], notes: Notes) -> dict[int, dict[int, Entry]]:
    """Entries by frame and identity."""
    frames: dict[int, dict[int, Entry]] = defaultdict(dict)
    if not (folder / TRUTH).is_file():
        return frames
    names = _names(folder)
    for row in _scored_rows(folder, notes):
        frame, identity = row.integer(0, "frame", 1, 10**9), row.integer(1, "id", -1, MAX_IDENTITY)
        if identity < 0:  # CVAT's mark for a box that is in no track
            notes.count("boxes with no id, each taken for a new object", row.place)
            identity = MAX_IDENTITY + row.line
        left, top, width, height = row.values[2:6]
        if min(width, height) < 0:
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
        raise InputError(f"cannot read {folder / INFO}: {one_line(error)}") from None


def _images(folder: Path, name: str) -> Iterator[np.ndarray]:
    if (folder / name).is_dir() and (paths := files_in(folder / name, IMAGES)):
        # Frames are matched to the truth by position, so a lost one would shift all that follow.
        numbers = [path.stem.removeprefix("frame_") for path in paths]  # as CVAT names a video's frames
        if all(map(str.isdecimal, numbers)):
            for number, (path, written) in enumerate(zip(paths, numbers, strict=True), min(int(numbers[0]), 1)):
                if int(written) != number:
                    raise InputError(f"{folder / name} has {path.name} where frame {number} should be")
        return map(read_image, paths)
    found = (path for each in folders_under(folder) for path in recordings_in(each) if each == folder or is_bag(path))
    if len(videos := [video for path in found for video in open_recording(path)]) != 1:
        raise InputError(f"{folder} needs frames in {name}/ or one video; it has {len(videos)} videos")
    return videos[0].images()


def read_sequence(folder: Path, classes: Sequence[str], notes: Notes) -> Clip:
    name, fps = _read_info(folder)
    truth = _read_truth(folder, classes, notes)

    def frames() -> Iterator[Frame]:
        number = 0
        for number, image in enumerate(_images(folder, name), 1):
            entries = truth.pop(number, {})
            edges = np.reshape([entry.edges for entry in entries.values()], (-1, 4)) / np.tile(image.shape[1::-1], 2)
            labels, places = [each.label for each in entries.values()], [each.row.place for each in entries.values()]
            yield Frame(image, notes.inside(edges, labels, list(entries), places))
        for late, entries in truth.items():
            raise next(iter(entries.values())).row.refuse(f"frame {late} is past the last one, {number}")

    return Clip(folder.resolve().name, frames(), fps)


def read_split(folders: Sequence[Path], classes: Sequence[str], notes: Notes) -> Split:
    labelled = [(folder / TRUTH).is_file() for folder in folders]
    if any(labelled) and not all(labelled):
        raise InputError(f"{folders[labelled.index(False)]} has no {TRUTH}, but the sequences beside it do")
    return Split(clips=lambda: (read_sequence(folder, classes, notes) for folder in folders), labelled=all(labelled))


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
