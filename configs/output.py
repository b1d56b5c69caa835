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
from filelock import FileLock, Timeout

from configs.schema import InputError, Settings

CONFIG = "config.yaml"
METRICS = "metrics.json"
CURVE = "curve.csv"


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
            hint = f", or continue it with resume={out}" if (out / "last.pt").exists() else ""
            raise InputError(f"{out} already holds a run ({product}); choose another out={hint}")
    out.mkdir(parents=True, exist_ok=True)
    with (out / CONFIG).open("x", encoding="utf-8") as file:
        file.write(_as_yaml(settings))
    return out


def is_finished(out: str | None, settings: Settings) -> bool:
    """Whether `out` holds a completed run with these very settings."""
    if out is None or not Path(out, METRICS).exists():
        return False
    saved, wanted = yaml.safe_load(Path(out, CONFIG).read_bytes()), settings.plain()
    # A run may be older than some of the settings.
    return all(wanted.get(name) == value for name, value in saved.items() if name not in ("out", "resume"))


@contextmanager
def claimed(out: Path | None, name: str, settings: Settings, products: Sequence[str] = ()) -> Iterator[Path]:
    """`claim` for the length of a block. If that fails before it writes anything, the same `out` can be tried again."""
    existed = out is not None and out.exists()
    folder = claim(out, name, settings, products)
    try:
        with _locked(folder):
            yield folder
    except BaseException:
        if not any((folder / product).exists() for product in (METRICS, *products)):
            (folder / CONFIG).unlink()
            if not existed and not any(folder.iterdir()):
                folder.rmdir()
        raise


@contextmanager
def reopened(folder: Path, settings: Settings) -> Iterator[Path]:
    """The folder of a run that is being resumed."""
    with _locked(folder):
        with atomic(folder / CONFIG) as file:
            file.write(_as_yaml(settings).encode())
        yield folder


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / ".lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another command is still writing to {folder}") from None
    try:
        yield
    finally:
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)


def _as_yaml(settings: Settings) -> str:
    return yaml.safe_dump(settings.plain(), sort_keys=False, allow_unicode=True, default_flow_style=None)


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
