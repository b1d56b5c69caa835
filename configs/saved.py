"""The settings of a saved run, brought up to date. Whatever resumes, evaluates, exports or compares one starts here."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cache
from typing import Any

from configs.compose import RootConfig, key_of, value_of
from configs.schema import InputError


def restore(saved: Mapping[str, Any], overrides: Sequence[str] = ()) -> dict[str, Any]:
    """Values for a `Settings` class, from those in a model file or a `config.yaml`, after `key=value` overrides.

    They never pass through Hydra, which would act on anything in them that looks like an interpolation.
    """
    values = deepcopy(dict(saved))
    if "scene" in values and "props" not in values:
        _migrate_format_1(values)
    for override in overrides:
        try:
            _merge(values, key_of(override).split("."), value_of(override))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise (
                error if isinstance(error, InputError) else InputError(f"unknown option '{key_of(override)}'")
            ) from None
    return values


def _migrate_format_1(values: dict[str, Any]) -> None:
    """Its scenes had the shapes of their objects built in, and it knew neither a teacher nor these faults."""
    values["props"] = deepcopy(_standard_props())
    if "algo" in values:
        values.update({"teacher": False, "precision": values.get("precision", "float32")})
    if "thrusters" in values.get("vehicle", {}):
        faultless = {"latency": [0, 0], "dropout": [0, 0], "rotation": [0, 0, 0], "field_of_view": 0}
        values["vehicle"] |= {"dead_band": [0, 0], "attitude_error": 0, "camera_faults": faultless}


@cache
def _standard_props() -> dict[str, Any]:
    return RootConfig("world", ("world",)).compose()["props"]


def _merge(node: Any, path: Sequence[str], value: Any) -> None:
    """As Hydra does: a dictionary is merged into the one that is there, and anything else takes its place."""
    key: Any = int(path[0]) if isinstance(node, list) else path[0]
    if path[1:]:
        _merge(node[key] if isinstance(node, list) else node.setdefault(key, {}), path[1:], value)
    elif isinstance(value, dict) and isinstance(node[key] if isinstance(node, list) else node.get(key), dict):
        for name, each in value.items():
            _merge(node[key], [name], each)
    else:
        node[key] = value
