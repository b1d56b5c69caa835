"""Writing CSV tables and self-contained pages, in which users' text stays text."""

import base64
import codecs
import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from configs.output import atomic

if TYPE_CHECKING:  # a vehicle loads it only after the flight
    from matplotlib.figure import Figure

REPORT, TRAJECTORIES, VIDEO = "report.html", "trajectories.csv", "camera.mp4"
MOST_EMBEDDED = 16 * 2**20  # bytes


def write_csv(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    with atomic(path) as file:
        csv.writer(codecs.getwriter("utf-8")(file)).writerows(rows)


def cell(value: Any) -> Any:
    """A value that a spreadsheet will show as it is: no NaN, and no text that it would run as a formula."""
    if isinstance(value, float):
        return None if math.isnan(value) else round(value, 6)
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def write_page(path: Path, template: str, **values: Any) -> None:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("agents.reports"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters |= {"png": _png, "base64": _base64, "mp4": _mp4, "shown": _shown}
    with atomic(path) as file:
        file.write(pages.get_template(template).render(**values).encode())


def _png(figure: "Figure") -> str:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=110, metadata={"Software": None})
    return f"data:image/png;base64,{_base64(file.getvalue())}"


def _mp4(path: Path) -> str:
    """A video that is too large for a page stays beside it."""
    return path.name if path.stat().st_size > MOST_EMBEDDED else f"data:video/mp4;base64,{_base64(path.read_bytes())}"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _shown(value: float | None, spec: str) -> str:
    return "n/a" if value is None else format(value, spec)
