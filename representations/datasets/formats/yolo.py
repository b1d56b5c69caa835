"""YOLO data sets: images, a text file of boxes for each, and a list of class names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from configs.schema import InputError
from representations.datasets.files import IMAGES, files_in, read_image
from representations.datasets.formats.description import Description, descriptions_in, only
from representations.datasets.formats.label_files import LabelFiles
from representations.datasets.formats.rows import Row, read_names, read_rows
from representations.datasets.formats.splits import split_named
from representations.datasets.records import MAX_CLASSES, NO_LABELS, Dataset, Frame, Labels, Notes, Split

FORM = "'class x y width height' or 'class x y x y x y ...'"
COLUMNS = range(5, 10**6)
SLACK = 0.5  # how far, in images, a box may reach outside before it is taken for a mistake of units
NAME_LISTS = ("classes.txt", "labels.txt", "class_names.txt")
DARKNET_NAMES = frozenset({".names", "_darknet.labels"})


def _edges(row: Row, pose_columns: int | None) -> tuple[float, float, float, float]:
    """A box may be followed by keypoints, a confidence or a track's number. A polygon gives the box around it."""
    values = row.values[1:]
    if len(values) <= 5 or len(row.values) == pose_columns:
        x, y, width, height = values[:4]
        if min(width, height) < 0:
            raise row.refuse("the width and the height must be positive")
        edges = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    else:
        xs, ys = values[: len(values) // 2 * 2 : 2], values[1::2]
        edges = min(xs), min(ys), max(xs), max(ys)
        if max(values) == 2:  # the mark of a visible keypoint
            raise row.refuse("this is not a polygon; for keypoints, give kpt_shape in data.yaml")
    if min(edges) < -SLACK or max(edges) > 1 + SLACK:
        raise row.refuse("the box lies far outside the image; YOLO boxes are fractions from 0 to 1, not pixels")
    return edges


def _read_labels(path: Path, classes: int, pose_columns: int | None, notes: Notes) -> Labels:
    rows: dict[tuple[float, ...], Row] = {}
    for row in read_rows(path, COLUMNS, FORM):
        if rows.setdefault(tuple(row.values), row) is not row:
            notes.drop("repeated boxes", row.place)
    indices = [row.integer(0, "class", 0, classes - 1) for row in rows.values()]
    edges = [_edges(row, pose_columns) for row in rows.values()]
    return notes.inside(edges, indices, None, [row.place for row in rows.values()])


def _top(root: Path) -> Path:
    """The folder of the data set that one such as `valid/images` or `images/dive` is plainly part of."""

    def is_part(folder: Path) -> bool:
        return folder.name.lower() == "images" or bool(split_named(folder.name))

    if is_part(root.parent) and files_in(root, IMAGES):
        root = root.parent
    while is_part(root):
        root = root.parent
    return root


def _names_near(folders: Sequence[Path], top: Path) -> tuple[Path, tuple[str, ...]] | None:
    """The file of names in one of these folders, or in the nearest above them as far as `top`, with its names."""
    above = (parent for folder in folders for parent in folder.parents if parent.is_relative_to(top))
    for folder in filter(Path.is_dir, (*folders, *above, top / "labels")):
        if (description := only(descriptions_in(folder))) and description.names:
            return description.path, description.names
        for path in (*(folder / name for name in NAME_LISTS), *files_in(folder, DARKNET_NAMES)):
            if path.is_file() and (names := read_names(path)):
                return path, names
    return None


def _class_names(labels: LabelFiles, top: Path, notes: Notes) -> dict[Path, tuple[str, ...]]:
    """Each labelled folder's names, since labelImg numbers the classes of each folder as it meets them."""
    found = {folder: _names_near([home, folder], top) for folder, home in labels.homes.items()}
    if not (lists := dict(filter(None, found.values()))):
        rows = (row for path in labels.files.values() for row in read_rows(path, COLUMNS, FORM))
        count = 1 + max((row.integer(0, "class", 0, MAX_CLASSES - 1) for row in rows), default=0)
        notes.say("no data.yaml or classes.txt names the classes, so they go by number")
        return dict.fromkeys(found, tuple(map(str, range(count))))
    if len(set(lists.values())) > 1 and (nameless := [folder for folder in found if not found[folder]]):
        raise InputError(f"{labels.homes[nameless[0]]} needs a classes.txt, since those of the other folders differ")
    notes.say(f"class names are from {', '.join(map(str, lists))}")
    return {folder: own[1] if own else next(iter(lists.values())) for folder, own in found.items()}


def read_dataset(
    source: Path, splits: Mapping[str, Sequence[Path]], root: Path, description: Description | None, notes: Notes
) -> Dataset:
    """From each split's images, which lie in or near `root`."""
    labels = LabelFiles(dict.fromkeys(image.parent for images in splits.values() for image in images), root, notes)
    declared = description.names if description else None
    names = dict.fromkeys(labels.homes, declared) if declared else _class_names(labels, _top(root), notes)
    lists = list(dict.fromkeys(names.values()))
    classes = lists[0] if len(lists) == 1 else tuple(dict.fromkeys(name for each in lists for name in each))
    tables = {each: np.array([classes.index(name) for name in each]) for each in lists}
    pose_columns = description.pose_columns if description else None

    def frames(images: Sequence[Path]) -> Iterator[Frame]:
        for image in images:
            truth = NO_LABELS
            if path := labels.files.get(image):
                table = tables[names[image.parent]]
                truth = _read_labels(path, len(table), pose_columns, notes).renumbered(table)
            elif image.parent in labels.homes:
                notes.count("images with no label file, taken to hold no object", str(image))
            yield Frame(read_image(image), truth)

    def split(images: Sequence[Path]) -> Split:
        return Split(partial(frames, images), None, any(image.parent in labels.homes for image in images), images)

    return Dataset(str(source), classes, {name: split(images) for name, images in splits.items()}, notes)


def write_frames(root: Path, split: str, frames: Iterable[Frame]) -> int:
    count = 0
    for count, frame in enumerate(frames, 1):
        write_frame(root, split, f"{count:06d}.png", frame)
    return count


def write_frame(root: Path, split: str, name: str, frame: Frame) -> tuple[Path, Path]:
    """The image, as a PNG or a JPEG by its `name`, and its label file."""
    image, labels = root / "images" / split / name, (root / "labels" / split / name).with_suffix(".txt")
    for file in (image, labels):
        file.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(frame.image).save(image, compress_level=1, quality=95, subsampling=0)
    rows = zip(frame.labels.classes, frame.labels.boxes, strict=True)
    labels.write_text("".join(f"{index} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for index, (x, y, w, h) in rows))
    return image, labels


def write_description(root: Path, classes: Sequence[str], splits: Iterable[str]) -> None:
    """data.yaml has no `path`, so ultralytics looks beside it and the folder can be moved."""
    values: Mapping[str, object] = {split: f"images/{split}" for split in splits} | {"names": dict(enumerate(classes))}
    (root / "data.yaml").write_text(yaml.safe_dump(values, sort_keys=False, allow_unicode=True), encoding="utf-8")
