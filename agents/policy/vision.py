"""From a `vision=` option to its perception."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from agents.settings import TRAIN, TrainSettings
from configs.compose import RootConfig
from configs.schema import InputError
from envs.frame_size import check_view
from perception.base import Perception
from perception.runners import check


def perception_of(
    settings: TrainSettings, root_config: RootConfig = TRAIN, saved: Mapping[str, Any] | None = None
) -> Perception:
    """The perception for these cameras and this task, frozen; with `saved`, the one in a model file.

    `root_config` adds the user's own folders.
    """
    vision = settings.vision
    root_config = replace(TRAIN, folders=tuple(dict.fromkeys((*TRAIN.folders, *root_config.folders))))
    if vision.name not in root_config.groups()["vision"]:
        raise InputError(
            f"vision={vision.name} is not built in; give --config-dir the folder of vision/{vision.name}.yaml, "
            "which may not set the key `name`"
        )
    target = root_config.compose([f"vision={vision.name}"], complete=False)["vision"].get("_target_")
    if target is None:
        raise InputError(f"vision/{vision.name}.yaml must name its class as _target_")
    try:
        kind = resolve_name(str(target))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"vision={vision.name} has _target_: {target}, which cannot be imported: {error}") from None
    if not (inspect.isclass(kind) and issubclass(kind, Perception)):
        raise InputError(f"vision={vision.name} has _target_: {target}, which is not a Perception class")
    try:
        inspect.signature(kind).bind(**vision.arguments)
    except TypeError as error:
        raise InputError(f"vision={vision.name}: {target} {error}") from None

    perception = kind(**vision.arguments) if saved is None else kind.restored(vision.arguments, saved)
    if saved is None and settings.aspect:
        perception = perception.in_shape(settings.aspect)
    check(perception.requires_grad_(False).eval())
    check_view(perception.image_size, settings.aspect, f"vision={vision.name}'s")
    perception.aim(settings)
    return perception
