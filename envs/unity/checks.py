"""What the Unity back end cannot do, found out before any worker or player starts."""

import logging

from configs.schema import InputError
from envs.settings import EnvSettings, UnityBackend
from envs.unity.process import executable_of
from sim.vehicles import Box

MAX_PLAYERS = 256

log = logging.getLogger(__name__)


def check(settings: EnvSettings, defaults: EnvSettings, num_envs: int, needs_truth: bool) -> None:
    """`needs_truth` is for whatever reads the gate's true box or pose."""
    unity = settings.backend
    assert isinstance(unity, UnityBackend)
    if not isinstance(settings.vehicle, Box):
        raise InputError("the Unity scene has only its own box: a vehicle with thrusters needs backend=twin")
    if settings.vehicle.cameras or settings.vehicle.sensors:
        raise InputError("the Unity scene has no further cameras or sensors: a vehicle with those needs backend=twin")
    if settings.task.stages != defaults.task.stages or list(settings.scene.named) != list(defaults.scene.named):
        raise InputError("the Unity scene has only the task of reaching its gate: another needs backend=twin")
    if unity.protocol == "api7":
        if settings.reward != defaults.reward:
            asked = "other constants" if settings.reward.name == "complex" else f"reward={settings.reward.name}"
            raise InputError(
                f"the API-7 scene computes reward=complex itself and sends no state from which to compute {asked}; "
                "that needs protocol=current or backend=twin"
            )
        if needs_truth:
            raise InputError(
                "vision=oracle and the pilot need the gate's true place, which the API-7 scene does not send while "
                "navigating; they need protocol=current or backend=twin"
            )
    if unity.build:
        executable_of(unity.build)
    elif num_envs > 1:
        raise InputError(f"the Unity editor is one env, not num_envs={num_envs}; more need backend.build=PATH")
    if unity.editor_project and not unity.editor_project.is_dir():
        raise InputError(f"backend.editor_project={unity.editor_project} is not a folder")
    if num_envs > MAX_PLAYERS:
        raise InputError(f"each env is a Unity player, and num_envs={num_envs} is past the limit of {MAX_PLAYERS}")
    groups = ("scene", "gate", "props", "vehicle", "camera", "water")
    if changed := [name for name in groups if getattr(settings, name) != getattr(defaults, name)]:
        log.warning("warning: the settings of %s are not sent to Unity, whose scene has its own", ", ".join(changed))
