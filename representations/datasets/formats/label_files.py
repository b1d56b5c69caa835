"""Pair the images of a YOLO data set with their label files."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from configs.schema import InputError
from representations.datasets.files import IMAGES, files_in, folders_under
from representations.datasets.formats.description import TEXT
from representations.datasets.formats.paths import Finder
from representations.datasets.formats.rows import first_line
from representations.datasets.records import Notes, folded

OTHER_FORMATS = frozenset({".xml", ".json"})
ROW = re.compile(r"[-\d.]+([\s,;]+[-\d.e]+){4}", re.IGNORECASE)


class LabelFiles:
    """Where the labels of some folders of images are, all of which lie in or near `root`."""

    def __init__(self, folders: Iterable[Path], root: Path, notes: Notes) -> None:
        self.homes: dict[Path, Path] = {}  # for each labelled folder of images, its folder of labels
        self.files: dict[Path, Path] = {}  # for each image that has one
        bare = []
        for folder in folders:
            if home := _usual_home(folder):
                self._adopt(folder, *home)
            else:
                bare.append(folder)
        if bare:
            self._search(bare, root, notes)
        self._check_strays(notes)

    def _adopt(self, folder: Path, home: Path, pairs: dict[Path, Path]) -> None:
        self.homes[folder] = home
        self.files |= pairs

    def _search(self, bare: Sequence[Path], root: Path, notes: Notes) -> None:
        """labelImg saves into any folder that it is given. Only a set that is all like that is taken so."""
        conventional, below = bool(self.homes), list(folders_under(root))
        pictures = {folder for folder in below if files_in(folder, IMAGES)}
        taken = pictures | {_mirrored(folder) for folder in pictures}
        spare = [folder for folder in below if folder not in taken and _holds_rows(files_in(folder, TEXT)[:20])]
        for folder in bare:
            if not (found := {home: pairs for home in spare if (pairs := _pairs(folder, home))}):
                continue
            nearness = {home: len({*home.parts} & {*folder.parts}) for home in found}
            home, *rivals = (each for each in found if nearness[each] == max(nearness.values()))
            if conventional or rivals or not set(self.files.values()).isdisjoint(found[home].values()):
                raise InputError(
                    f"{home} may or may not hold the labels of {folder}; put those in the same path with labels "
                    "in place of images, or beside the images"
                )
            notes.say(f"the labels of {folder} are taken from {home}")
            self._adopt(folder, home, found[home])

    def _check_strays(self, notes: Notes) -> None:
        """An image with no label file is a background, unless its labels are plainly somewhere else."""
        used = set(self.files.values())
        for folder, home in self.homes.items():
            places = dict.fromkeys([home, folder])
            texts = (path for place in places for path in files_in(place, TEXT))
            strays = [path for path in texts if path not in used and _holds_rows([path])]
            unpaired = {folded(image.stem) for image in files_in(folder, IMAGES) if image not in self.files}
            if strays and unpaired and not any(image.parent == folder for image in self.files):
                raise InputError(f"{strays[0]} has no image of that name in {folder}, nor has any other label file")
            for path in strays:
                notes.drop("label files that no image uses", str(path))
            for other in (path for place in places for path in files_in(place, OTHER_FORMATS)):
                if folded(other.stem) in unpaired:
                    raise InputError(f"{other} is not in YOLO format, as the labels beside it are; save it as that")


def _holds_rows(paths: Collection[Path]) -> bool:
    return any(ROW.match(first_line(path)) for path in paths)


def _mirrored(folder: Path) -> Path | None:
    """As in ultralytics, the last `images` of a path becomes `labels`."""
    for parts in (folder.parts, folder.resolve().parts):
        if places := [at for at, part in enumerate(parts) if part.lower() == "images"]:
            home = Finder(folder).under(Path(*parts[: places[-1]]), ["labels", *parts[places[-1] + 1 :]])
            if home and home.is_dir():
                return home
    return None


def _usual_home(folder: Path) -> tuple[Path, dict[Path, Path]] | None:
    """Darknet and labelImg keep labels beside the images."""
    mirrored = _mirrored(folder)
    for home in filter(None, (mirrored, folder)):
        if pairs := _pairs(folder, home):
            return home, pairs
    return (mirrored, {}) if mirrored else None


def _pairs(folder: Path, home: Path) -> dict[Path, Path]:
    """a.jpg has a.txt or a.jpg.txt. Case and the spelling of accents count only where they tell two files apart."""
    if not (texts := {path.stem: path for path in files_in(home, TEXT)}):
        return {}
    images, loose = files_in(folder, IMAGES), defaultdict(list)
    for stem in texts.keys() - {image.stem for image in images}:
        loose[folded(stem)].append(texts[stem])
    pairs = {}
    for image in images:
        exact = [texts[image.stem]] if image.stem in texts else []
        if found := exact or loose.get(folded(image.stem)) or loose.get(folded(image.name)):
            pairs[image] = min(found)
    return pairs
