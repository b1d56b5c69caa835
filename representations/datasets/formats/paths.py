"""Follow a path that a data set's own file gives, though it was written on another machine."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from configs.schema import InputError
from representations.datasets.formats.splits import split_named
from representations.datasets.records import folded


def as_path(written: str) -> Path:
    return Path(os.path.expanduser(written.strip().replace("\\", "/")))  # noqa: PTH111  # Path's can raise


class Finder:
    """Looks up the paths of one file. Case and the spelling of accents may differ, as they may on Windows or a Mac."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._listings: dict[Path, dict[str, str]] = {}
        self._written: dict[Path, tuple[str, ...]] = {}

    def find(self, written: str, bases: Sequence[Path], *, keep_split: bool = False) -> Path | None:
        """The path under the first base that has it. Failing that, the data has moved: the longest end of the path.

        Args:
            keep_split: Leave `val/images` unfound, rather than take `images` for it.
        """
        parts = as_path(written).parts
        if not parts:
            return bases[0]
        for start, part in enumerate(parts):
            if found := next(filter(None, (self.under(base, parts[start:]) for base in bases)), None):
                self._claim(found, tuple(each for each in parts if each not in ("..", "/")))
                return found
            if keep_split and split_named(part):
                break
        return None

    def under(self, path: Path, parts: Iterable[str]) -> Path | None:
        for part in parts:
            if part == "..":
                path = path.resolve().parent
            elif os.path.lexists(path / part):
                path /= part
            elif name := self._listing(path).get(folded(part)):
                path /= name
            else:
                return None
        return path

    def _listing(self, folder: Path) -> dict[str, str]:
        if folder not in self._listings:
            names = os.listdir(folder) if folder.is_dir() and os.access(folder, os.R_OK) else []  # noqa: PTH208
            self._listings[folder] = {folded(name): name for name in names}
        return self._listings[folder]

    def _claim(self, found: Path, parts: tuple[str, ...]) -> None:
        """Cutting a path short must not make one file of two."""
        other = self._written.setdefault(found, parts)
        if any(folded(mine) != folded(theirs) for mine, theirs in zip(parts[::-1], other[::-1], strict=False)):
            raise InputError(f"{self.file} gives {'/'.join(other)} and {'/'.join(parts)}, but only {found} is here")
