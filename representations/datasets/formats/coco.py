"""COCO JSON: one file of images, categories and boxes for each split."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, PositiveInt, ValidationError, model_validator

from configs.schema import InputError
from representations.datasets.files import read_image, read_text, refusal
from representations.datasets.formats.paths import Finder
from representations.datasets.formats.splits import by_split, split_named, splits_of
from representations.datasets.records import UNSPLIT, Dataset, Frame, Notes, Split

OTHER_TASKS = re.compile(r"(captions|labels|panoptic|person_keypoints|stuff)_.*", re.IGNORECASE)
KEYS = re.compile(rb'"(images|annotations|categories)"')
Side = Annotated[FiniteFloat, Field(ge=0)]


class Picture(BaseModel):
    id: int | str
    file_name: str
    width: PositiveInt | None = None
    height: PositiveInt | None = None


class Annotation(BaseModel):
    image_id: int | str
    category_id: int
    bbox: tuple[FiniteFloat, FiniteFloat, Side, Side] | None  # left, top, width, height, in pixels
    iscrowd: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _box_of_outline(cls, values: Any) -> Any:
        """Some tools give a polygon no box. FiftyOne's label of a whole image has neither."""
        if not isinstance(values, dict) or values.get("bbox"):
            return values
        if not (isinstance(outlines := values.get("segmentation"), list) and any(outlines)):
            return values | {"bbox": None}
        points = np.hstack(outlines).astype(float).reshape(-1, 2)
        return values | {"bbox": [*points.min(0), *np.ptp(points, axis=0)]}


class Category(BaseModel, str_strip_whitespace=True, coerce_numbers_to_str=True):
    id: int
    name: str
    supercategory: str | None = None


class Contents(BaseModel):
    images: list[Picture]
    annotations: list[Annotation] | None = None  # absent from the file of a test split
    categories: list[Category]


class CocoFile(NamedTuple):
    path: Path
    pictures: list[Picture]
    boxes: Mapping[int | str, Mapping[int, Annotation]]  # by image id, and by place in the file
    names: Mapping[int, str]  # by category id
    labelled: bool


def read_file(path: Path, notes: Notes) -> CocoFile | None:
    """None for JSON that describes something else, such as COCO's captions."""
    # Other JSON need not even be valid, but an empty file may be an export that failed.
    if path.stat().st_size and not KEYS.search(path.read_bytes().replace(b"\0", b"")):
        return None
    try:
        values = json.loads(read_text(path))
        if not (isinstance(values, dict) and {"images", "categories"} <= values.keys()):
            return None
        contents = Contents.model_validate(values)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except ValidationError as error:
        raise refusal(path, error) from None

    annotations, names = contents.annotations or [], _names(path, contents, notes)
    known = {picture.id for picture in contents.images}
    if len(known) < len(contents.images):
        raise InputError(f"{path}: two images have the same id")
    boxes: dict[int | str, dict[int, Annotation]] = defaultdict(dict)
    for at, annotation in enumerate(annotations):
        if annotation.image_id not in known:
            raise InputError(f"{path}: annotations.{at}: no image has id {annotation.image_id!r}")
        if annotation.category_id not in names:
            raise InputError(f"{path}: annotations.{at}: no category has id {annotation.category_id}")
        boxes[annotation.image_id][at] = annotation
    if 0 < max((max(each.bbox) for each in annotations if each.bbox), default=0) <= 1:
        raise InputError(f"{path}: no box is more than a pixel wide; COCO boxes are in pixels, not fractions")
    return CocoFile(path, contents.images, boxes, names, labelled=bool(annotations))


def _names(path: Path, contents: Contents, notes: Notes) -> dict[int, str]:
    """Roboflow lists the whole project as a category: the parent of the others, with no box of its own."""
    used = {annotation.category_id for annotation in contents.annotations or ()}
    parents = {category.supercategory for category in contents.categories}
    names: dict[int, str] = {}
    for category in sorted(contents.categories, key=lambda each: each.id):
        if category.name in parents and category.supercategory != category.name and category.id not in used:
            notes.say(f"the category {category.name} is only the parent of others, so it is not a class")
        elif names.setdefault(category.id, category.name) != category.name:
            raise InputError(f"{path}: two categories have the id {category.id}")
    return names


def _image_folders(path: Path) -> list[Path]:
    """Images lie beside the file or one folder up: in a folder named like the file, as they are, or in images/."""
    finder, split = Finder(path), split_named(path.name) or split_named(path.parent.name)
    names = [path.stem, path.stem.partition("_")[2], path.stem.rpartition("_")[2]]
    folders = []
    for root in path.parents[: 3 if split_named(path.parent.name) else 2]:
        for outer in filter(None, (root, finder.under(root, ["images"]))):
            alike = sorted(each.name for each in outer.glob("*/") if split and split_named(each.name) == split)
            folders += [outer / name / inner for name in (*names, *alike) if name for inner in ("", "images")]
        folders += [root / name for name in ("", "images", "Images", "data", "JPEGImages")]
    return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def _locate(file: CocoFile) -> list[Path]:
    """The file's images, or nothing if none of them is here."""
    finder, folders = Finder(file.path), _image_folders(file.path)
    found = [finder.find(picture.file_name, folders) for picture in file.pictures]
    if any(found) and not all(found):
        raise _missing(file, found.index(None))
    return list(filter(None, found))


def _missing(file: CocoFile, at: int) -> InputError:
    return InputError(
        f"{file.path} lists the image {file.pictures[at].file_name}, which is not beside it, in images/ or in a folder "
        "named like the file"
    )


def _frames(files: Sequence[tuple[CocoFile, list[Path]]], classes: Sequence[str], notes: Notes) -> Iterator[Frame]:
    for file, paths in files:
        for picture, path in zip(file.pictures, paths, strict=True):
            image = read_image(path)
            height, width = picture.height or image.shape[0], picture.width or image.shape[1]
            if width != height and (height, width) == image.shape[1::-1]:
                raise InputError(f"{file.path}: {picture.file_name} is listed on its side; check its EXIF rotation")
            edges, indices, places = [], [], []
            for at, annotation in file.boxes.get(picture.id, {}).items():
                place = f"{file.path}, annotations.{at}"
                if annotation.iscrowd or not annotation.bbox:
                    notes.drop("crowd boxes" if annotation.iscrowd else "annotations with no box", place)
                    continue
                left, top, across, down = annotation.bbox
                edges.append((left / width, top / height, (left + across) / width, (top + down) / height))
                indices.append(classes.index(file.names[annotation.category_id]))
                places.append(place)
            yield Frame(image, notes.inside(edges, indices, None, places))


def read_dataset(source: Path, paths: Sequence[Path]) -> Dataset | None:
    """The COCO files among `paths`, which lie under `source` or are it. None if there is none."""
    with_instances = {path.parent for path in paths if path.name.lower().startswith("instances_")}
    files, images, notes = {}, {}, Notes()
    for path in paths:
        if path.parent in with_instances and OTHER_TASKS.fullmatch(path.name):
            notes.drop("COCO files of other tasks", str(path))
        elif (file := read_file(path, notes)) and file.pictures:
            files[path], images[path] = file, _locate(file)
    if not files:
        return None
    if not any(images.values()):
        raise _missing(next(iter(files.values())), 0)

    groups = by_split(_distinct(files, images, source, notes), source)
    names = (name for group in groups.values() for path in group for name in files[path].names.values())
    classes = tuple(dict.fromkeys(names))

    def split(group: Sequence[Path]) -> Split:
        frames = partial(_frames, [(files[path], images[path]) for path in group], classes, notes)
        labelled = any(files[path].labelled for path in group)
        return Split(frames, labelled=labelled, files=[image for path in group for image in images[path]])

    return Dataset(str(source), classes, {name: split(group) for name, group in groups.items()}, notes)


def _distinct(
    files: Mapping[Path, CocoFile], images: Mapping[Path, list[Path]], source: Path, notes: Notes
) -> list[Path]:
    """The files to read, such that no image is read twice within a split."""
    split = dict(zip(files, splits_of(list(files), source), strict=True))
    in_splits = {image for path in files if split[path] != UNSPLIT for image in images[path]}
    owners: dict[tuple[str, Path], Path] = {}
    kept = []
    for path, file in sorted(files.items(), key=lambda item: not item[1].labelled):
        rival = next(filter(None, (owners.get((split[path], image)) for image in images[path])), None)
        if not images[path]:
            notes.drop("COCO files none of whose images is here", str(path))
        elif (split[path] == UNSPLIT and in_splits.issuperset(images[path])) or (rival and not file.labelled):
            notes.drop("COCO files whose images others list", str(path))
        elif rival:
            raise InputError(f"{rival} and {path} label the same images; give one of them as data=")
        else:
            owners |= {(split[path], image): path for image in images[path]}
            kept.append(path)
    return kept
