"""An option's `when:` sections, for settings that suit only some other choice.

    when:
      command=train model.stages=rdir: {rdir: {steps: 200}}

A section is merged at the end of its own file if all of its terms hold, so later files and the command line still win.
A term asks about a setting's value, or a member of its list, and never about a file's name: a copy of a file behaves as
the file does. Hydra reads the root config's own folder itself, so only the files of other folders can have sections.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from configs.schema import InputError


@dataclass
class Conditions:
    facts: Mapping[str, Any]  # settings by their dotted names
    asked: set[str] = field(default_factory=set)

    def would_differ(self, facts: Mapping[str, Any]) -> bool:
        return any(_holds(condition, facts) != _holds(condition, self.facts) for condition in self.asked)


_current: ContextVar[Conditions] = ContextVar("conditions")  # Hydra passes nothing of ours to its reader of files


@contextmanager
def conditions_on(facts: Mapping[str, Any]) -> Iterator[Conditions]:
    token = _current.set(conditions := Conditions(facts))
    try:
        yield conditions
    finally:
        _current.reset(token)


def apply_conditions(config: DictConfig, path: Path) -> None:
    sections = config.pop("when", None) or {}
    if not isinstance(sections, Mapping):
        raise InputError(f"{path}: when takes conditions such as command=train, each with its settings under it")
    for condition, section in sections.items():
        if not (all("=" in term for term in str(condition).split()) and isinstance(section, Mapping)):
            raise InputError(f"{path}: when.{condition} must be of the form key=value, with settings under it")
        _current.get().asked.add(condition)
        if _holds(condition, _current.get().facts):
            config.merge_with(section)


def _holds(condition: str, facts: Mapping[str, Any]) -> bool:
    def has(key: str, wanted: str) -> bool:
        values = facts[key] if isinstance(facts.get(key), list) else [facts.get(key)]
        return wanted.lower() in (str(value).lower() for value in values)

    return all(has(*term.split("=", 1)) for term in condition.split())
