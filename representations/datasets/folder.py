"""Read whatever a path holds. A data.yaml or a COCO file decides; only without one do the folders' names count."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from configs.schema import InputError
from representations.datasets.files import IMAGES, files_in, folders_under
from representations.datasets.formats import coco, footage, mot, yolo
from representations.datasets.formats.description import (
    DARKNET,
    YAML,
    Description,
    descriptions_in,
    images_of,
    lists_in,
    only,
    read_description,
    read_list,
    root_of,
)
from representations.datasets.formats.label_files import LabelFiles
from representations.datasets.formats.splits import by_split
from representations.datasets.records import UNSPLIT, Dataset, Notes

CLIPS = "clips"  # where `representations.generate` puts MOT sequences, beside its data.yaml
JSON = frozenset({".json"})
UNREAD_LABELS = frozenset({".xml", ".json", ".csv", ".ndjson", ".tfrecord"})
ARCHIVES = frozenset({".zip", ".tar", ".gz", ".tgz", ".7z", ".rar"})
LEVELS_UP = 3  # from images/train/dive to the folder of data.yaml


def read_folder(source: Path) -> Dataset:
    if not source.exists():
        raise InputError(f"{source} does not exist")
    source = source.resolve() if ".." in source.parts else source.absolute()
    sequences, others = _sorted_folders(source) if source.is_dir() else ([], [])
    dataset = _read_tree(source, sequences, others) if source.is_dir() else _read_file(source)
    _note_coverage(dataset, others)
    return dataset


def _sorted_folders(root: Path) -> tuple[list[Path], list[Path]]:
    """The MOT sequences at or under `root`, and the folders that are not part of one."""
    sequences: list[Path] = []
    others: list[Path] = []
    for folder in folders_under(root):
        if not (sequences and folder.is_relative_to(sequences[-1])):
            (sequences if mot.is_sequence(folder) else others).append(folder)
    return sequences, others


def _read_file(path: Path) -> Dataset:
    suffix, notes = path.suffix.lower(), Notes()
    if suffix in YAML | DARKNET:
        if (description := read_description(path)).entries:
            return _described(description)
        root = root_of(description)
        return _guessed(root, *_sorted_folders(root), description)
    if suffix == ".txt":
        return yolo.read_dataset(path, {UNSPLIT: read_list(path, path.parent, notes)}, path.parent, None, notes)
    if suffix in JSON:
        if dataset := coco.read_dataset(path, [path]):
            return dataset
        raise InputError(f"{path} is not COCO JSON: it needs 'images', 'annotations' and 'categories'")
    if suffix in ARCHIVES:
        raise InputError(f"{path} is an archive; unpack it, and give its folder")
    if suffix in UNREAD_LABELS:
        raise InputError(f"{path} is in a format that is not read; export the labels as YOLO, COCO or MOT")
    return footage.read_footage(path)


def _read_tree(root: Path, sequences: Sequence[Path], others: Sequence[Path]) -> Dataset:
    """A description that leads to labels comes first, then COCO files, then any description, and last a guess."""
    # An unpacked archive has its description a folder further down.
    description = only(descriptions_in(root) or [each for below in others[1:] for each in descriptions_in(below)])
    described = None if description else _part_of_described(root)
    if description and description.entries:
        described = _described(description)
    if described and any(split.labelled for split in described.splits.values()):
        return described
    # Trackers' scripts leave COCO copies of the truth beside MOT sequences.
    tables = [] if sequences else [path for folder in others for path in files_in(folder, JSON)]
    if dataset := coco.read_dataset(root, tables):
        return dataset
    return described if described and description else _guessed(root, sequences, others, description)


def _described(description: Description) -> Dataset:
    root, notes = root_of(description), Notes()
    if root != description.path.parent:
        notes.say(f"its paths start from {root}")
    dataset = yolo.read_dataset(description.path, images_of(description, root, notes), root, description, notes)
    return _with_clips(dataset, _sorted_folders(root / CLIPS)[0] if (root / CLIPS).is_dir() else [], root)


def _part_of_described(root: Path) -> Dataset | None:
    """What a description in a folder above lists within `root`. One split alone is taken as the whole."""
    for folder in root.parents[:LEVELS_UP]:
        try:
            listed = [(each, _listed_within(each, root)) for each in descriptions_in(folder)]
        except (InputError, OSError):  # it may have nothing to do with this data
            continue
        if description := only([each for each, splits in listed if splits]):
            splits, notes = next(splits for _, splits in listed if splits), Notes()
            notes.say(f"it is read as {description.path} describes it")
            whole = splits if len(splits) > 1 else {UNSPLIT: splits.popitem()[1]}
            return yolo.read_dataset(root, whole, root, description, notes)
    return None


def _listed_within(description: Description, root: Path) -> dict[str, list[Path]]:
    splits, real = images_of(description, root_of(description), Notes()), root.resolve()
    folders = {image.parent for images in splits.values() for image in images}
    inside = {folder for folder in folders if folder.resolve().is_relative_to(real)}
    within = {name: [image for image in images if image.parent in inside] for name, images in splits.items()}
    return {name: images for name, images in within.items() if images}


def _guessed(root: Path, sequences: Sequence[Path], others: Sequence[Path], description: Description | None) -> Dataset:
    """YOLO folders and MOT sequences, or failing those, unlabelled footage. A `description` gives only class names."""
    pictures, notes = [folder for folder in others if files_in(folder, IMAGES)], Notes()
    labelled = LabelFiles(pictures, root, Notes()).homes
    if not (labelled or sequences):
        return _unlabelled(root, others)
    dataset = Dataset(str(root), (), {}, notes)
    if labelled:
        if lists := lists_in(root):
            notes.say("the splits are those of the lists of images in it")
            splits = images_of(lists, root, notes)
        else:
            # A folder of images with no labels at all belongs to the set if it lies where labelled ones do.
            stills = [each for each in pictures if each in labelled or "images" in each.relative_to(root).parts]
            groups = by_split(stills, root).items()
            splits = {name: [image for each in group for image in files_in(each, IMAGES)] for name, group in groups}
        dataset = yolo.read_dataset(root, splits, root, description, notes)
    return _with_clips(dataset, sequences, root)


def _with_clips(dataset: Dataset, sequences: Sequence[Path], root: Path) -> Dataset:
    new = (name for name in mot.class_names(sequences) if name not in dataset.classes)
    classes, splits = (*dataset.classes, *new), dict(dataset.splits)
    for name, folders in by_split(mot.without_copies(sequences, dataset.notes), root).items():
        moving = mot.read_split(folders, classes, dataset.notes)
        splits[name] = splits[name]._replace(clips=moving.clips) if name in splits else moving
    return replace(dataset, classes=classes, splits=splits)


def _unlabelled(root: Path, folders: Sequence[Path]) -> Dataset:
    if not (paths := footage.footage_in(folders)):
        raise InputError(f"{root} holds no images or videos, nor ROS bags")
    dataset = Dataset(str(root), (), {name: footage.read_split(each) for name, each in by_split(paths, root).items()})
    for path in (path for folder in folders for path in files_in(folder, UNREAD_LABELS)):
        dataset.notes.drop("files that may be labels, but are not YOLO, COCO or MOT", str(path))
    return dataset


def _note_coverage(dataset: Dataset, folders: Iterable[Path]) -> None:
    """Images that two splits share, and those in `folders` or beside the listed ones that no split has."""
    if not any(split.labelled for split in dataset.splits.values()):
        return
    listed = {image.parent for split in dataset.splits.values() for image in split.files}
    real = {folder: folder.resolve() for folder in (*sorted(listed), *folders)}
    splits = {name: {(real[each.parent], each.name) for each in split.files} for name, split in dataset.splits.items()}
    for first, second in combinations(splits, 2):
        for folder, name in sorted(splits[first] & splits[second]):
            dataset.notes.count(f"frames in both {first} and {second}, which flatters a score", str(folder / name))
    used = set().union(*splits.values())
    for folder in dict.fromkeys(real.values()):
        for image in (image for image in files_in(folder, IMAGES) if (folder, image.name) not in used):
            dataset.notes.drop("images that are in no split", str(image))
