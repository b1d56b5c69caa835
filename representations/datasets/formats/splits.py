"""Tell train, val and test apart by the names of folders and files, where the data set does not say."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from configs.schema import InputError
from representations.datasets.records import UNSPLIT

WORD = r"(train|val|test)(?:ing|id|idation)?"
# As tools spell them: valid, train2017, obj_Validation_data, instances_val2017.json, image_info_test-dev2017.json.
NAME = re.compile(
    rf"(?:obj_|instances_|person_keypoints_|image_info_|_?annotations?[_.])?{WORD}"
    r"(?:-dev)?(?:\d{4})?(?:_data|[_.]annotations?)?(?:\.coco)?(?:\.json)?",
    re.IGNORECASE,
)
PART_OF_NAME = re.compile(rf"(?<![a-z]){WORD}(?![a-z])", re.IGNORECASE)


def split_named(name: str) -> str | None:
    """The split that a whole name stands for. `pool_test` stands for none."""
    return match[1].lower() if (match := NAME.fullmatch(name)) else None


def _split_mentioned(name: str) -> str | None:
    return words[-1].lower() if (words := PART_OF_NAME.findall(name)) else None


def _first(splits: Iterable[str | None]) -> str:
    return next(filter(None, splits), UNSPLIT)


def splits_of(paths: Sequence[Path], root: Path) -> list[str]:
    """The split that each path below `root` names."""
    names = [_first(map(split_named, path.relative_to(root).parts)) for path in paths]
    mentioned = [_first(map(_split_mentioned, path.relative_to(root).parts)) for path in paths]
    # gate_train beside gate_val is a split, where pool_test beside lake is not.
    return mentioned if set(names) == {UNSPLIT} and {"train"} < set(mentioned) - {UNSPLIT} else names


def by_split(paths: Sequence[Path], root: Path) -> dict[str, list[Path]]:
    splits = defaultdict(list)
    for name, path in zip(splits_of(paths, root), paths, strict=True):
        splits[name].append(path)
    if UNSPLIT in splits and len(splits) > 1:
        raise InputError(
            f"{splits[UNSPLIT][0]} is in none of train, val or test, but other data in {root} is; move it into one"
        )
    return dict(splits)
