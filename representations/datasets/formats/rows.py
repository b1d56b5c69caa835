"""Label files that are lines of text: rows of numbers, and lists of class names."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from configs.schema import InputError
from representations.datasets.files import read_text


class Row(NamedTuple):
    """One line of a label file."""

    path: Path
    line: int
    values: list[float]

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"

    def refuse(self, reason: str) -> InputError:
        return InputError(f"{self.place}: {reason}")

    def integer(self, column: int, name: str, low: int, high: int) -> int:
        value = self.values[column]
        if not (value.is_integer() and low <= value <= high):
            raise self.refuse(f"the {name} must be a whole number from {low} to {high}, not {value:g}")
        return int(value)


def _numbers(text: str) -> list[float]:
    """Where something else parts the numbers, as in a European spreadsheet's file, a comma is the decimal mark."""
    if ";" in text:
        fields = text.split(";")
    elif re.search(r",\s|\s,", text) or len(text.split()) == 1:
        fields = text.split(",")
    else:
        fields = text.split()
    return [float(field.strip().strip('"').replace(",", ".")) for field in fields]


def read_rows(path: Path, columns: range, form: str) -> Iterator[Row]:
    """Rows of finite numbers. `form` describes a good row, for the message."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (text := line.strip().rstrip(",; \t")):
            continue
        try:
            values = _numbers(text)
        except ValueError:
            values = []
        row = Row(path, number, values)
        if len(values) not in columns or not all(map(math.isfinite, values)):
            raise row.refuse(f"expected {form}, found {text[:80]!r}")
        yield row


def read_names(path: Path) -> tuple[str, ...]:
    """Class names, one to a line."""
    return tuple(name for line in read_text(path).splitlines() if (name := line.strip()))


def first_line(path: Path) -> str:
    """Enough of a text file to tell what kind it is."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(4096).strip().partition("\n")[0].strip()
