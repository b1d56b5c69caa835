"""How the twin's functions are compiled, and how settings reach them."""

import hashlib
from collections.abc import Callable, Mapping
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
_CACHE = Path(numba.config.CACHE_DIR or _HERE / "__pycache__", f"numba-{_DIGEST}")  # type: ignore[attr-defined]
# Every fast-math licence except assuming that there are no NaNs or infinities.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"arcp", "contract", "nsz", "reassoc", "afn"}}


def kernel(function: F) -> F:
    """Compile an entry point that Python calls, and keep the result on disk."""
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(_CACHE)
    try:
        return cast(F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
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
