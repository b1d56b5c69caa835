"""A command's output folder: claimed once, and written so that a crash leaves whole files and a way to go on."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import yaml
from filelock import FileLock, Timeout

from configs.saved import restore
from configs.schema import InputError, Settings

CONFIG = "config.yaml"
METRICS = "metrics.json"
CURVE = "curve.csv"
LAST = "last.pt"  # what a training run resumes from
UNFINISHED = ".unfinished"  # there from the claim until the command succeeds
# Settings that say where a run is made, and not what it does.
PLACEMENT = ("device", "workers", "ray_address", "worker_timeout", "worker_restarts")


class AlreadyRun(InputError):
    """The folder holds a run of these very settings, which a sweep passes over or resumes."""

    def __init__(self, message: str, folder: Path, finished: bool) -> None:
        super().__init__(message)
        self.folder, self.finished = folder, finished


@contextmanager
def claimed(out: Path | None, name: str, settings: Settings, products: Sequence[str] = ()) -> Iterator[Path]:
    """The folder for a run, with its settings saved there. Enter it once the input has been checked.

    If the command fails or is killed, the same `out` can be given again, unless it holds trained weights by then.

    Args:
        out: The user's choice, or None for a new folder under `runs/` that starts with `name`.
        products: What the command writes besides the settings and the metrics; none of it may exist yet.
    """
    existed, products = out is not None and out.exists(), (METRICS, *products)
    folder = out or _new_folder(name)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with _locked(folder):
            _make_room(folder, settings, products)
            try:
                (folder / UNFINISHED).touch()
                _write_config(folder, settings)
                yield folder
            except BaseException:
                if not any((folder / product).exists() for product in products):
                    _remove(folder, (CONFIG, UNFINISHED))
                raise
            _remove(folder, [UNFINISHED])
    finally:
        if not existed and not any(folder.iterdir()):
            folder.rmdir()


@contextmanager
def whole_or_nothing(out: Path | None, name: str, settings: Settings, products: Sequence[str]) -> Iterator[Path]:
    """`claimed` for a command that streams: bad input that is found half-way leaves none of `products` behind."""
    with claimed(out, name, settings, products) as folder:
        try:
            yield folder
        except BaseException:
            _remove(folder, products)
            raise


@contextmanager
def reopened(folder: Path, settings: Settings) -> Iterator[Path]:
    """The folder of a run that is being resumed."""
    with _locked(folder):
        _write_config(folder, settings)
        yield folder
        _remove(folder, [UNFINISHED])


def is_finished(out: str | None, settings: Settings) -> bool:
    """Whether `out` holds a completed run with these very settings, and its metrics."""
    if out is None or not Path(out, METRICS).exists() or Path(out, UNFINISHED).exists():
        return False
    return _has_settings(Path(out), settings)


def _new_folder(name: str) -> Path:
    Path("runs").mkdir(exist_ok=True)
    prefix = f"{name}-{datetime.now():%Y%m%d-%H%M%S}-"
    folder = Path("runs", Path(tempfile.mkdtemp(prefix=prefix, dir="runs")).name)
    folder.chmod(folder.parent.stat().st_mode)
    return folder


def _make_room(folder: Path, settings: Settings, products: Sequence[str]) -> None:
    """Clear away what a failed attempt left, and refuse a folder that holds anything worth keeping."""
    found = [name for name in dict.fromkeys([*products, LAST]) if (folder / name).exists()]
    config, same, failed = folder / CONFIG, _has_settings(folder, settings), (folder / UNFINISHED).exists()
    if not found and (failed or not config.exists() or config.read_bytes() == _as_yaml(settings)):
        return
    if same and failed and not any(name.endswith(".pt") for name in found):
        _remove(folder, found)
        return
    hint = f", or continue it with resume={folder}" if LAST in found else ""
    message = f"{folder} already holds a run ({(found or [CONFIG])[0]}); choose another out={hint}"
    if same and found and (LAST in found or not failed):
        raise AlreadyRun(message, folder, finished=not failed and (METRICS in found or LAST not in found))
    raise InputError(message)


def saved_settings(folder: Path) -> dict[str, Any]:
    """What a command ran with in `folder`, as plain values and brought up to date. Empty if it holds no run."""
    if not (folder / CONFIG).is_file():
        return {}
    try:
        return restore(yaml.safe_load((folder / CONFIG).read_bytes()))
    except (yaml.YAMLError, TypeError, ValueError):
        raise InputError(f"{folder / CONFIG} is damaged") from None


def _has_settings(folder: Path, settings: Settings) -> bool:
    # An optional setting that is not saved was not in use. Of a required one, the run may be too old to know.
    optional = {name for name, field in type(settings).model_fields.items() if not field.is_required()}
    required = {name: value for name, value in settings.plain().items() if name not in optional}
    with suppress(InputError):
        if saved := saved_settings(folder):
            kept = {name: value for name, value in saved.items() if name not in ("out", "resume", *PLACEMENT)}
            return settings.checked(required | kept) == settings
    return False


def _write_config(folder: Path, settings: Settings) -> None:
    with atomic(folder / CONFIG) as file:
        file.write(_as_yaml(settings))


def _as_yaml(settings: Settings) -> bytes:
    return yaml.safe_dump(settings.plain(), sort_keys=False, allow_unicode=True, default_flow_style=None).encode()


def _remove(folder: Path, names: Sequence[str]) -> None:
    for path in (folder / name for name in names):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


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
    except OSError as error:
        if error.errno:  # a failed write names no file
            error.filename = error.filename or str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_metrics(folder: Path, metrics: Mapping[str, Any]) -> None:
    with atomic(folder / METRICS) as file:
        file.write(json.dumps(metrics, indent=2, allow_nan=False).encode() + b"\n")
