"""The settings of a run that has been saved, for every command that takes one up again. Nothing here imports torch."""

from pathlib import Path
from typing import Any

import yaml

from configs.output import CONFIG
from configs.saved import restore
from configs.schema import InputError


def restore_settings(folder: Path) -> dict[str, Any]:
    """What `train` or `generate` ran with in `folder`, as plain values. Empty if it holds no run."""
    if not (folder / CONFIG).is_file():
        return {}
    try:
        return restore(yaml.safe_load((folder / CONFIG).read_bytes()))
    except (yaml.YAMLError, TypeError, ValueError):
        raise InputError(f"{folder / CONFIG} is damaged") from None
