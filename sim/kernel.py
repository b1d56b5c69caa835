"""How the twin's functions are compiled, and how settings reach them."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

Record: TypeAlias = Any  # one element of a structured array; kernels read its fields as attributes

_HERE = Path(__file__).parent
# Numba checks only a kernel's own file for changes, not the files of what it calls, so the cache is keyed on them all.
_SOURCES = sorted([*_HERE.rglob("*.py"), *(_HERE.parent / "envs" / "tasks").rglob("*.py")])
_DIGEST = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()[:12]
# Every fast-math licence except assuming that there are no NaNs or infinities.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"arcp", "contract", "nsz", "reassoc", "afn"}}


@cache
def _cache_folder() -> str | None:
    """The first usual place that can be written: an install may be read-only, and on a cluster the home folder too."""
    config: Any = numba.config
    user = Path(os.getenv("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "auvnav")  # noqa: PTH111
    for place in filter(None, (config.CACHE_DIR, _HERE / "__pycache__", user)):
        if _is_writable(folder := Path(place, f"numba-{_DIGEST}")):
            return str(folder)
    # What is cached gets run, so among other people's files it must be where only we can write.
    if os.name == "posix" and _is_writable(own := Path(tempfile.gettempdir(), f"auvnav-{os.getuid()}"), 0o700):
        status = own.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o022:
            return str(own / f"numba-{_DIGEST}")
    return None


def _is_writable(folder: Path, mode: int = 0o777) -> bool:
    with suppress(OSError):
        folder.mkdir(mode, parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


def kernel(function: F) -> F:
    """Compile an entry point that Python calls, and keep the result on disk."""
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, _cache_folder()
    try:
        return cast(F, numba.njit(cache=bool(config.CACHE_DIR), nogil=True, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = usual


def part(function: F) -> F:
    """Compile a function that only kernels call. It may not allocate, which spares it reference counting."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, **_OPTIONS}
    return cast(F, numba.extending.register_jitable(**options)(function))


def record(values: Mapping[str, Any]) -> Record:
    """Nested dictionaries of numbers and records as one structured scalar with the same names."""
    fields = {name: _field(value) for name, value in values.items()}
    dtype = np.dtype([(name, field.dtype, field.shape) for name, field in fields.items()], align=True)
    return np.array([tuple(fields.values())], dtype)[0]


def _field(value: Any) -> np.ndarray:
    if isinstance(value, Mapping):
        value = record(value)
    return np.asarray(value) if isinstance(value, np.void) else np.asarray(value, np.float64)
