"""COCO JSON: one file of images, categories and boxes for each split."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, PositiveInt, ValidationError

from configs.schema import InputError
from representations.datasets.files import read_image, read_text
from representations.datasets.records import Dataset, Frame, Split, labels_of

Side = Annotated[FiniteFloat, Field(ge=0)]


class Picture(BaseModel):
    id: int | str
    file_name: str
    width: PositiveInt | None = None
    height: PositiveInt | None = None


class Annotation(BaseModel):
    image_id: int | str
    category_id: int
    bbox: tuple[FiniteFloat, FiniteFloat, Side, Side]  # left, top, width, height, in pixels
    iscrowd: bool = False


class Category(BaseModel, str_strip_whitespace=True):
    id: int
    name: str


class Contents(BaseModel):
    images: list[Picture]
    annotations: list[Annotation] = []
    categories: list[Category]


class CocoFile(NamedTuple):
    path: Path
    pictures: list[Picture]
    boxes: Mapping[int | str, list[Annotation]]  # by image id
    names: Mapping[int, str]  # by category id


def read_file(path: Path) -> CocoFile | None:
    """None for JSON that describes something else, such as COCO's captions."""
    try:
        values = json.loads(read_text(path))
        if not (isinstance(values, dict) and {"images", "categories"} <= values.keys()):
            return None
        contents = Contents.model_validate(values)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None

    names = {category.id: category.name for category in sorted(contents.categories, key=lambda each: each.id)}
    known = {picture.id for picture in contents.images}
    if len(known) < len(contents.images):
        raise InputError(f"{path}: two images have the same id")
    boxes = defaultdict(list)
    for at, annotation in enumerate(contents.annotations):
        if annotation.image_id not in known:
            raise InputError(f"{path}: annotations.{at}: no image has id {annotation.image_id!r}")
        if annotation.category_id not in names:
            raise InputError(f"{path}: annotations.{at}: no category has id {annotation.category_id}")
        if not annotation.iscrowd:
            boxes[annotation.image_id].append(annotation)
    return CocoFile(path, contents.images, boxes, names)


def _locate(path: Path, name: str) -> Path:
    """Images lie beside the file or one folder up: as they are, in images/, or in a folder named like the file."""
    name, split = name.replace("\\", "/"), path.stem.rpartition("_")[2]
    for root in (path.parent, path.absolute().parent.parent):
        for folder in (split, f"images/{split}", "", "images"):
            if (root / folder / name).is_file():
                return root / folder / name
    raise InputError(f"{path} lists the image {name}, which is not beside it, in images/ or in {split}/")


def _frames(files: Sequence[CocoFile], classes: Sequence[str]) -> Iterator[Frame]:
    for file in files:
        for picture in file.pictures:
            image = read_image(_locate(file.path, picture.file_name))
            height, width = picture.height or image.shape[0], picture.width or image.shape[1]
            if width != height and (height, width) == image.shape[1::-1]:
                raise InputError(f"{file.path}: {picture.file_name} is listed on its side; check its EXIF rotation")
            found = file.boxes.get(picture.id, [])
            corner, size = np.split(np.reshape([each.bbox for each in found], (-1, 4)), 2, axis=1)
            edges = np.hstack([corner, corner + size]) / [width, height, width, height]
            yield Frame(image, labels_of(edges, [classes.index(file.names[each.category_id]) for each in found]))


def read_dataset(source: Path, splits: Mapping[str, Sequence[CocoFile]]) -> Dataset:
    classes = tuple(dict.fromkeys(name for files in splits.values() for file in files for name in file.names.values()))
    return Dataset(
        str(source), classes, {name: Split(partial(_frames, files, classes)) for name, files in splits.items()}
    )
