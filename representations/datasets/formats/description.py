"""What a YOLO data set says of itself: ultralytics' data.yaml, Darknet's obj.data, or lists such as train.txt.

Whatever ultralytics would read is read the same way. Other places are tried only where it would find nothing. Its own
reader is not used, because that downloads a font, runs a file's `download` script and rewrites images.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import yaml
from pydantic import BaseModel, Field, ValidationError

from configs.schema import InputError, one_line
from representations.datasets.files import IMAGES, files_in, files_under, read_text
from representations.datasets.formats.paths import Finder, as_path
from representations.datasets.formats.rows import first_line, read_names
from representations.datasets.formats.splits import split_named
from representations.datasets.records import MAX_CLASSES, Notes, folded

YAML, DARKNET, TEXT = frozenset({".yaml", ".yml"}), frozenset({".data"}), frozenset({".txt"})
USUAL_STEMS = ("data", "dataset")
NOTHING = ("", "null", "Null", "NULL", "~")


class Description(NamedTuple):
    path: Path
    root: str  # `path:` as written
    entries: Mapping[str, Sequence[str]]  # each split's folders and lists of images, as written
    names: tuple[str, ...] | None = None
    pose_columns: int | None = None  # of a row that has keypoints after its box


class Contents(BaseModel, str_strip_whitespace=True):
    path: str = ""
    names: list[str] | dict[int, str] | None = None
    nc: Annotated[int, Field(ge=1, le=MAX_CLASSES)] | None = None
    kpt_shape: tuple[int, int] | None = None
    splits: dict[str, str | list[str]]


def read_description(path: Path) -> Description:
    if path.suffix.lower() in DARKNET:
        return _read_darknet(path)
    values = _load(path)
    splits = {key: value for key, value in values.items() if split_named(key)}
    try:
        contents = Contents.model_validate(values | {"splits": splits})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{path}: {problem['loc'][problem['loc'][0] == 'splits']}: {problem['msg']}") from None
    entries: dict[str, list[str]] = defaultdict(list)
    for key, value in contents.splits.items():
        if not (key == "validation" and "val" in splits):
            entries[str(split_named(key))] += [value] if isinstance(value, str) else value
    if not (entries or contents.names):
        raise InputError(f"{path} does not describe a YOLO data set: it has neither names nor train, val or test")
    pose = 5 + contents.kpt_shape[0] * contents.kpt_shape[1] if contents.kpt_shape else None
    return Description(path, contents.path, dict(entries), _names(path, contents), pose)


def _load(path: Path) -> dict[str, Any]:
    try:
        # The base loader leaves names such as `no` and `007` as text.
        values = yaml.load(read_text(path), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"cannot read {path}: {one_line(error)}") from None
    return {key: value for key, value in values.items() if value not in NOTHING} if isinstance(values, dict) else {}


def _names(path: Path, contents: Contents) -> tuple[str, ...] | None:
    names = contents.names
    if not names:
        return tuple(map(str, range(contents.nc))) if contents.nc else None
    if contents.nc not in (None, len(names)):
        raise InputError(f"{path} has {len(names)} names, but nc is {contents.nc}")
    if isinstance(names, list):
        return tuple(names)
    if sorted(names) != list(range(len(names))):
        raise InputError(f"{path}: names must be a list, or be numbered from 0 with no gap")
    return tuple(name for _, name in sorted(names.items()))


def _read_darknet(path: Path) -> Description:
    lines = (line.partition("=") for line in read_text(path).splitlines())
    values = {key.strip(): value.strip() for key, _, value in lines if value.strip()}
    entries = {split: [value] for key, value in values.items() if (split := split_named(key))}
    names = Finder(path).find(values["names"], [path.parent]) if "names" in values else None
    return Description(path, "", entries, read_names(names) if names else None)


def descriptions_in(folder: Path) -> list[Description]:
    """Those that a folder holds, of the most telling kind. YAML about other things is passed over."""
    found = [read_description(path) for path in files_in(folder, YAML) if _describes_data(path)]
    for stem in (*USUAL_STEMS, folded(folder.name)):
        if usual := [each for each in found if folded(each.path.stem) == stem]:
            return usual[:1]
    darknet = (_read_darknet(path) for path in files_in(folder, DARKNET) if "=" in first_line(path))
    return found or [each for each in darknet if each.entries]


def only(found: Sequence[Description]) -> Description | None:
    if len(found) > 1:
        raise InputError(f"both {found[0].path} and {found[1].path} describe a data set; give one of them as data=")
    return found[0] if found else None


def _describes_data(path: Path) -> bool:
    """A broken description counts, so that it is refused: to pass over it would lose its names and splits."""
    usual = path.stem.lower() in USUAL_STEMS
    try:
        keys = _load(path).keys()
    except InputError:
        return usual or b"names" in path.read_bytes().replace(b"\0", b"")
    has_splits = any(map(split_named, keys))
    return "names" in keys or (has_splits and "nc" in keys) or (usual and (has_splits or not keys))


def lists_in(folder: Path) -> Description | None:
    """train.txt, val.txt and test.txt with nothing to name them, or the autosplit_train.txt of ultralytics."""
    entries = defaultdict(list)
    for path in files_in(folder, TEXT):
        split = split_named(path.stem.removeprefix("autosplit_"))
        if split and Path(first_line(path)).suffix.lower() in IMAGES:
            entries[split].append(str(path))
    return Description(folder, str(folder), dict(entries)) if entries else None


def _datasets_folders() -> Iterator[Path]:
    """Where ultralytics keeps data sets: as its settings say on this system, or by default."""
    homes = os.getenv("XDG_CONFIG_HOME", "~/.config"), "~/Library/Application Support", "~/AppData/Roaming"
    for home in filter(None, (os.getenv("YOLO_CONFIG_DIR"), *homes)):
        with suppress(OSError, ValueError, KeyError):
            yield Path(json.loads(read_text(as_path(home) / "Ultralytics" / "settings.json"))["datasets_dir"])
    yield Path.cwd() / "datasets"


def root_of(description: Description) -> Path:
    """The folder that the entries start from. `path:` is often that of the machine which wrote the file."""
    beside, finder = description.path.parent, Finder(description.path)
    if not description.root:
        return beside
    parts = as_path(description.root).parts
    roots = [finder.under(base, parts) for base in (Path.cwd(), *_datasets_folders(), beside)]
    roots += [finder.under(beside, parts[start:]) for start in range(1, len(parts))]
    entries = [as_path(entry).parts for entries in description.entries.values() for entry in entries]
    return max(
        filter(None, (*roots, beside)), key=lambda root: sum(bool(finder.under(root, entry)) for entry in entries)
    )


def images_of(description: Description, root: Path, notes: Notes) -> dict[str, list[Path]]:
    """Each split's images. A split with none is left out."""
    splits: dict[str, list[Path]] = {}
    finder = Finder(description.path)
    for split, entries in description.entries.items():
        images = []
        for entry in entries:
            if place := finder.find(entry, [root], keep_split=True):
                images += files_under(place, IMAGES) if place.is_dir() else read_list(place, root, notes)
            # Roboflow names all three splits, whichever of them it has written.
            elif len(entries) > 1 or (split == "val" and not entry.endswith("valid/images")):
                raise InputError(f"{description.path} gives {entry} for {split}, which is not in {root}")
        if images:
            splits[split] = images
        else:
            notes.say(f"the {split} split is left out: there are no images at {', '.join(entries)}")
    if not splits:
        raise InputError(f"{description.path} names no images that are in {root}; correct its path, train and val")
    return splits


def read_list(path: Path, root: Path, notes: Notes) -> list[Path]:
    """The images that a text file names, one to a line."""
    finder, images = Finder(path), []
    lines = list(filter(None, map(str.strip, read_text(path).splitlines())))
    for line in lines:
        written = as_path(line)
        if written.suffix.lower() not in IMAGES:
            notes.drop("lines that name no image", f"{path}: {line[:80]}")
        elif not line.startswith(("./", ".\\")) and os.path.isfile(written):  # noqa: PTH113  # Path's can raise
            images.append(written.absolute())
        elif image := finder.find(line, [path.parent, root, root / "images"], keep_split=True):
            images.append(image)
        else:
            notes.drop("listed images that do not exist", f"{path}: {line}")
    if lines and not images:
        raise InputError(f"{path} lists no image that exists; its first line is {lines[0][:200]!r}")
    return images
