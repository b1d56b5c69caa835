"""How the twin's functions are compiled, and how settings reach them.

Numba is imported only when a kernel is first called, so settings can share a file with kernels and still load at once.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

Record: TypeAlias = Any  # one element of a structured array; kernels read its fields as attributes

_HERE = Path(__file__).parent
_parts: list[Callable[..., Any]] = []  # that numba has yet to be told of
# Every fast-math licence except assuming that there are no NaNs or infinities.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"arcp", "contract", "nsz", "reassoc", "afn"}}


@cache
def _cache_folder(preferred: str) -> str | None:
    """The first usual place that can be written: an install may be read-only, and on a cluster the home folder too."""
    # Numba checks only a kernel's own file for changes, not the files of what it calls, so the name follows them all.
    sources = sorted([*_HERE.rglob("*.py"), *(_HERE.parent / "envs" / "tasks").rglob("*.py")])
    name = f"numba-{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:12]}"
    user = Path(os.getenv("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "auvnav")  # noqa: PTH111
    for place in filter(None, (preferred, str(_HERE / "__pycache__"), str(user))):
        if _is_writable(folder := Path(place, name)):
            return str(folder)
    # What is cached gets run, so among other people's files it must be where only we can write.
    if os.name == "posix" and _is_writable(own := Path(tempfile.gettempdir(), f"auvnav-{os.getuid()}"), 0o700):
        status = own.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o022:
            return str(own / name)
    return None


def _is_writable(folder: Path, mode: int = 0o777) -> bool:
    with suppress(OSError):
        folder.mkdir(mode, parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


def kernel(function: F) -> F:
    """An entry point that Python calls. It is compiled on first use, and the result kept on disk."""
    compiled = cache(lambda: _compiled(function))
    return cast(F, wraps(function)(lambda *args: compiled()(*args)))


def part(function: F) -> F:
    """A function that kernels call. It may not allocate, which spares it reference counting."""
    _parts.append(function)
    return function


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    import numba

    inlined = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, **_OPTIONS}
    while _parts:
        numba.extending.register_jitable(**inlined)(_parts.pop())
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, _cache_folder(config.CACHE_DIR)
    try:
        return numba.njit(cache=bool(config.CACHE_DIR), nogil=True, **_OPTIONS)(function)
    finally:
        config.CACHE_DIR = usual


def record(values: Mapping[str, Any]) -> Record:
    """Nested dictionaries of numbers and records as one structured scalar with the same names."""
    fields = {name: _field(value) for name, value in values.items()}
    dtype = np.dtype([(name, field.dtype, field.shape) for name, field in fields.items()], align=True)
    return np.array([tuple(fields.values())], dtype)[0]


def columns(records: np.ndarray) -> np.ndarray:
    """(N,) records whose fields all have one type, as an (N, K) view, which is what an `info` can hold."""
    return records[:, None].view(records.dtype[0].base)


def named(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The records that `columns` gave, or the one record of a row."""
    return np.ascontiguousarray(values, dtype[0].base).view(dtype)[..., 0]


def _field(value: Any) -> np.ndarray:
    if isinstance(value, Mapping):
        value = record(value)
    return np.asarray(value) if isinstance(value, np.void) else np.asarray(value, np.float64)
