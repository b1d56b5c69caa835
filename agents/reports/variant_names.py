"""Short names that tell variants apart. Each variant is its settings, as text by dotted name."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from agents.settings import TRAIN, TrainSettings
from configs.compose import leaves
from configs.schema import InputError
from envs.world import WorldSettings

Flat = Mapping[str, str]

OPTIONS = ("vision.name", "reward.name", "algo.name", "backend.name")
SCENE = (*WorldSettings.model_fields, "task")
MAX_SECTION, MAX_NAME = 50, 100  # characters


def flattened(settings: Mapping[str, Any]) -> dict[str, str]:
    return {
        key: value if isinstance(value, str) else json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
        for key, value in leaves(settings)
    }


def names_of(every: Sequence[Flat]) -> list[str]:
    """Each is named by its options where those differ, and then by whatever else it takes to tell it from the rest."""
    options = differing(every, OPTIONS) or OPTIONS[:1]
    # Another scene is always named. Sizes and budgets come with an option, and are named only within it.
    scene = [key for key in differing(every) if key.partition(".")[0] in SCENE]
    names = []
    for own in every:
        alike = [other for other in every if all(other.get(key) == own.get(key) for key in options)]
        keys = list(dict.fromkeys([*scene, *differing(alike)]))
        sections = dict.fromkeys(key.partition(".")[0] for key in keys)
        words = [*(own.get(key) for key in options), *(_describe(each, keys, own, every) for each in sections)]
        names.append(" ".join(filter(None, words)))
    return [
        name if len(name) <= MAX_NAME and names.count(name) == 1 else f"{name[: MAX_NAME - 7]} #{number}"
        for number, name in enumerate(names, 1)
    ]


def differing(every: Sequence[Flat], keys: Iterable[str] | None = None) -> list[str]:
    keys = keys or dict.fromkeys(key for each in every for key in each)
    return [key for key in keys if len({each.get(key) for each in every}) > 1]


def _describe(section: str, keys: Sequence[str], own: Flat, every: Sequence[Flat]) -> str:
    """The values that differ if they are few, or else the option that gives them, or else a number."""
    keys = [key for key in keys if key.partition(".")[0] == section]
    listed = [" ".join(f"{key}={each[key]}" for key in keys if key in each) for each in (own, *every)]
    if max(map(len, listed)) <= MAX_SECTION:
        return listed[0]
    if near := _nearest_option(section, own):
        return near
    return f"{section}=#{list(dict.fromkeys(listed[1:])).index(listed[0]) + 1}"


def _nearest_option(section: str, own: Flat) -> str | None:
    """As on a command line: one of the scene's built-in options, and at most a few changes to it."""
    values = {key: value for key, value in own.items() if key.partition(".")[0] == section}
    lines = [
        " ".join([f"{section}={name}", *(f"{key}={values.get(key)}" for key in differing([values, theirs]))])
        for name, theirs in _options(section).items()
    ]
    return min((line for line in lines if len(line) <= MAX_SECTION), key=len, default=None)


@cache
def _options(section: str) -> dict[str, Flat]:
    found: dict[str, Flat] = {}
    for name in TRAIN.groups().get(section, []) if section in SCENE else []:
        with suppress(InputError):  # it cannot be chosen alone
            values = TrainSettings.checked(TRAIN.compose([f"{section}={name}"])).plain()[section]
            found[name] = flattened({section: values})
    return found
