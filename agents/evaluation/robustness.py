"""`robustness=true`: success under each fault that a real vehicle has, one at a time."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tqdm import tqdm

from configs.saved import restore
from configs.schema import InputError
from envs.settings import EnvSettings
from sim.vehicles import Rov


def conditions(settings: EnvSettings) -> Iterator[tuple[str, str]]:
    """The name and the override of each. All else is drawn as in `settings`."""
    (pitch, yaw, roll), view = settings.camera.rotation, settings.camera.field_of_view
    yield "Frames 0.4 s late", "camera.latency=[0.4,0.4]"
    yield "30 % of frames lost", "camera.dropout=[0.3,0.3]"
    yield "Camera pitched 5° up", f"camera.rotation=[{pitch - 5:g},{yaw:g},{roll:g}]"
    yield "Camera pitched 5° down", f"camera.rotation=[{pitch + 5:g},{yaw:g},{roll:g}]"
    yield "Field of view 5 % narrower", f"camera.field_of_view={0.95 * view:.4g}"
    yield "Field of view 5 % wider", f"camera.field_of_view={1.05 * view:.4g}"
    if murkiest := settings.water.fog_density[1]:
        yield "Murkier water", f"water.fog_density=[{murkiest:g},{1.5 * murkiest:g}]"
    if isinstance(settings.vehicle, Rov):
        current = settings.vehicle.current[1] + 0.1
        yield "Stronger current", f"vehicle.current=[{current:g},{current:g}]"
        yield "Drag × 0.3", "vehicle.factors.drag=[0.3,0.3]"
        yield "Thruster dead band of 10 %", "vehicle.dead_band=[0.1,0.1]"
        yield "Attitude error of 3°", "vehicle.attitude_error=3"


def robustness(settings: EnvSettings, scorers: Mapping[str, Callable[[EnvSettings], dict[str, Any]]]) -> list[dict]:
    """A row for each condition. A scorer flies one policy, and its key goes before the names of that one's columns."""
    rows = []
    for name, override in tqdm([("As trained", None), *conditions(settings)], "robustness", unit=" conditions"):
        try:
            changed = EnvSettings.checked(restore(settings.plain(), [override] if override else []))
        except InputError:  # a description at the end of a setting's range
            continue
        row: dict[str, Any] = {"condition": name, "override": override}
        for prefix, score in scorers.items():
            metrics = score(changed)
            row |= {prefix + key: metrics[key] for key in ("success", "success_interval")}
        rows.append(row)
    return rows


def line_of(row: Mapping[str, Any]) -> str:
    servo = f"   servo {row['servo_success']:6.1%}" if "servo_success" in row else ""
    return f"{row['condition']:28}{row['success']:6.1%}{servo}"
