"""YOLO folders: images, a text file of boxes for each, and the class names in data.yaml or classes.txt."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from configs.schema import InputError
from representations.datasets.files import IMAGES, files_in, read_image, read_names, read_rows, read_text
from representations.datasets.records import NO_LABELS, Frame, Labels, Split, edges_of, labels_of

MAX_CLASSES = 10_000
SLACK = 0.5  # how far, in images, a box may reach outside before it is taken for a mistake of units


def label_folder(images: Path) -> Path:
    """As in ultralytics, the last `images` of a path becomes `labels`. Darknet keeps labels beside the images."""
    parts = list(images.absolute().parts)
    for at in reversed(range(len(parts))):
        if parts[at].lower() == "images":
            labels = Path(*parts[:at], "Labels" if parts[at] == "Images" else "labels", *parts[at + 1 :])
            return labels if labels.is_dir() else images
    return images


def _examples(folder: Path) -> Iterator[tuple[Path, Path | None]]:
    """Each image of a folder with its label file, if it has one."""
    texts = {path.stem: path for path in files_in(label_folder(folder), frozenset({".txt"}))}
    return ((image, texts.get(image.stem)) for image in files_in(folder, IMAGES))


def is_labelled(folder: Path) -> bool:
    return label_folder(folder) != folder or any(labels for _, labels in _examples(folder))


def read_labels(path: Path | None, classes: int = MAX_CLASSES) -> Labels:
    if path is None:
        return NO_LABELS
    indices, boxes = [], []
    for row in read_rows(path, range(5, 6), "'class x y width height' with decimal points"):
        indices.append(row.integer(0, "class", 0, classes - 1))
        x, y, width, height = box = row.values[1:]
        if min(width, height) <= 0:
            raise row.refuse("the width and the height must be positive")
        if max(abs(x - 0.5) + width / 2, abs(y - 0.5) + height / 2) > 0.5 + SLACK:
            raise row.refuse("the box lies far outside the image; YOLO boxes are fractions from 0 to 1, not pixels")
        boxes.append(box)
    return labels_of(edges_of(np.reshape(boxes, (-1, 4))), indices)


def _declared_names(root: Path) -> tuple[str, ...] | None:
    described = sorted(files_in(root, frozenset({".yaml", ".yml"})), key=lambda path: path.stem != "data")
    for path in described:
        try:
            # The base loader leaves names such as `no` and `007` as text.
            values = yaml.load(read_text(path), yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise InputError(f"cannot read {path}: {' '.join(str(error).split())}") from None
        if isinstance(values, dict) and (names := values.get("names")):
            if isinstance(names, dict):
                names = [names.get(str(index)) for index in range(len(names))]
            if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
                raise InputError(f"{path}: names must be a list, or be numbered from 0 with no gap")
            return tuple(names)
    lists = (root / "classes.txt", root / "labels" / "classes.txt", root / "obj.names")
    return next((read_names(path) for path in lists if path.is_file()), None)


def class_names(root: Path, folders: Iterable[Path]) -> tuple[str, ...]:
    """The declared names; failing that, the numbers that the labels use."""
    if names := _declared_names(root):
        return names
    used = (read_labels(path).classes.max(initial=0) for folder in folders for _, path in _examples(folder))
    return tuple(map(str, range(max(used, default=0) + 1)))


def read_split(folders: Sequence[Path], classes: int) -> Split:
    return Split(stills=partial(_frames, folders, classes), labelled=any(map(is_labelled, folders)))


def _frames(folders: Sequence[Path], classes: int) -> Iterator[Frame]:
    for folder in folders:
        for image, labels in _examples(folder):
            yield Frame(read_image(image), read_labels(labels, classes))


def write_frames(root: Path, split: str, frames: Iterable[Frame]) -> int:
    images, labels = root / "images" / split, root / "labels" / split
    images.mkdir(parents=True)
    labels.mkdir(parents=True)
    count = 0
    for count, (image, truth) in enumerate(frames, 1):
        Image.fromarray(image).save(images / f"{count:06d}.png", compress_level=1)
        rows = zip(truth.classes, truth.boxes, strict=True)
        text = "".join(f"{index} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for index, (x, y, w, h) in rows)
        (labels / f"{count:06d}.txt").write_text(text)
    return count


def write_description(root: Path, classes: Sequence[str], splits: Iterable[str]) -> None:
    """data.yaml has no `path`, so ultralytics looks beside it and the folder can be moved."""
    values: Mapping[str, object] = {split: f"images/{split}" for split in splits} | {"names": dict(enumerate(classes))}
    (root / "data.yaml").write_text(yaml.safe_dump(values, sort_keys=False, allow_unicode=True), encoding="utf-8")
