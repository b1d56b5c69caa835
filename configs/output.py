"""A command's output folder: claimed once, and written so that a crash leaves whole files."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import yaml

from configs.schema import InputError, Settings

CONFIG = "config.yaml"
METRICS = "metrics.json"


def claim(out: Path | None, name: str, settings: Settings, products: Sequence[str] = ()) -> Path:
    """Make the folder for a run and save its settings there. Call it once the input has been checked.

    Args:
        out: The user's choice, or None for a new folder under `runs/` that starts with `name`.
        products: What the command writes besides the settings and the metrics; none of it may exist yet.
    """
    if out is None:
        Path("runs").mkdir(exist_ok=True)
        prefix = f"{name}-{datetime.now():%Y%m%d-%H%M%S}-"
        out = Path("runs", Path(tempfile.mkdtemp(prefix=prefix, dir="runs")).name)
        out.chmod(out.parent.stat().st_mode)
    for product in (CONFIG, METRICS, *products):
        if (out / product).exists():
            raise InputError(f"{out} already holds a run ({product}); choose another out=")
    out.mkdir(parents=True, exist_ok=True)
    with (out / CONFIG).open("x", encoding="utf-8") as file:
        yaml.safe_dump(settings.plain(), file, sort_keys=False, allow_unicode=True, default_flow_style=None)
    return out


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is wholly on disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_metrics(folder: Path, metrics: Mapping[str, Any]) -> None:
    with atomic(folder / METRICS) as file:
        file.write(json.dumps(metrics, indent=2, allow_nan=False).encode() + b"\n")
