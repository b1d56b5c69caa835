"""Lets Gymnasium's `NumpyToTorch` and its kin pass on what no tensor can hold: `info["outcome"]` and `final_obs`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium.wrappers.array_conversion import array_conversion

_numbers = array_conversion.dispatch(Iterable)


def _array(value: np.ndarray, xp: Any, device: Any = None) -> Any:
    if value.dtype == object:
        return np.frompyfunc(lambda each: array_conversion(each, xp, device), 1, 1)(value)
    return value if value.dtype.kind == "U" else _numbers(value, xp, device)


def register() -> None:
    """Gymnasium itself raises on such arrays and garbles a string, so this changes nothing that worked."""
    array_conversion.register(np.ndarray, _array)
    array_conversion.register(str, lambda value, xp, device=None: value)
