"""Recognise what a path holds: MOT sequences, a YOLO folder, COCO JSON, or unlabelled images and videos."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from configs.schema import InputError
from representations.datasets import coco, mot, yolo
from representations.datasets.files import IMAGES, VIDEOS, Video, files_in, folders_under, read_image, split_of
from representations.datasets.records import UNSPLIT, Clip, Dataset, Frame, Split


def read_folder(root: Path) -> Dataset:
    if not root.exists():
        raise InputError(f"{root} does not exist")
    if root.suffix.lower() in (".yaml", ".yml"):  # ultralytics names a data set by its data.yaml
        root = root.parent
    if root.is_file():
        return _read_file(root)

    sequences: list[Path] = []
    pictures, footage, tables = [], [], []
    for folder in folders_under(root):
        if sequences and folder.is_relative_to(sequences[-1]):
            continue
        if mot.is_sequence(folder):
            sequences.append(folder)
            continue
        pictures += [folder] if files_in(folder, IMAGES) else []
        footage += files_in(folder, VIDEOS)
        tables += files_in(folder, frozenset({".json"}))

    # A folder of images with no labels at all belongs to the set if it lies where labelled ones do.
    labelled = [folder for folder in pictures if yolo.is_labelled(folder)]
    stills = [each for each in pictures if each in labelled or (labelled and "images" in each.relative_to(root).parts)]
    if stills or sequences:
        return _read_labelled(root, stills, sequences)
    if files := {path: file for path in tables if (file := coco.read_file(path))}:
        splits = _by_split(files, root)
        return coco.read_dataset(root, {name: [files[path] for path in paths] for name, paths in splits.items()})
    if not (pictures or footage):
        raise InputError(f"{root} holds no images or videos")
    splits = _by_split([*pictures, *footage], root)
    return Dataset(str(root), (), {name: _unlabelled(paths) for name, paths in splits.items()})


def read_footage(source: Path) -> Iterator[Clip]:
    """Every video and every folder of images at or under `source`. Labels are not read."""
    paths = [source] if source.is_file() else []
    for folder in folders_under(source) if source.is_dir() else ():
        paths += ([folder] if files_in(folder, IMAGES) else []) + files_in(folder, VIDEOS)
    if not paths:
        raise InputError(f"{source} holds no images or videos")
    return _footage(paths)


def _read_file(path: Path) -> Dataset:
    if path.suffix.lower() != ".json":
        return Dataset(str(path), (), {UNSPLIT: _unlabelled([path])})
    if file := coco.read_file(path):
        return coco.read_dataset(path, {UNSPLIT: [file]})
    raise InputError(f"{path} is not COCO JSON: it needs 'images', 'annotations' and 'categories'")


def _read_labelled(root: Path, stills: Sequence[Path], sequences: Sequence[Path]) -> Dataset:
    """A YOLO folder, MOT sequences, or both together as `representations.generate` writes them."""
    classes = yolo.class_names(root, stills) if stills else ()
    classes = tuple(dict.fromkeys([*classes, *mot.class_names(sequences)])) if sequences else classes
    splits = {name: yolo.read_split(folders, len(classes)) for name, folders in _by_split(stills, root).items()}
    for name, folders in _by_split(sequences, root).items():
        moving = mot.read_split(folders, classes)
        splits[name] = splits[name]._replace(clips=moving.clips) if name in splits else moving
    return Dataset(str(root), classes, splits)


def _by_split(paths: Iterable[Path], root: Path) -> dict[str, list[Path]]:
    splits = defaultdict(list)
    for path in paths:
        splits[split_of(path.with_suffix("") if path.suffix.lower() == ".json" else path, root) or UNSPLIT].append(path)
    if UNSPLIT in splits and len(splits) > 1:
        raise InputError(f"{splits[UNSPLIT][0]} is in none of train, val or test, but other data in {root} is")
    return splits


def _unlabelled(paths: Sequence[Path]) -> Split:
    return Split(clips=partial(_footage, paths), labelled=False)


def _footage(paths: Sequence[Path]) -> Iterator[Clip]:
    """Each video is a clip, and so is each folder of images, in the order of their names."""
    for path in paths:
        if path.is_dir() or path.suffix.lower() in IMAGES:
            images = files_in(path, IMAGES) if path.is_dir() else [path]
            yield Clip(path.resolve().name, (Frame(read_image(image)) for image in images))
        else:
            video = Video.open(path)
            yield Clip(path.stem, map(Frame, video.images()), video.fps)
