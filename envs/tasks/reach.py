"""The stage `reach`: touch a prop's `target_zone` with any part of the hull, before its `miss_zone`."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from envs.tasks.outcomes import MISS, RUNNING, SUCCESS
from envs.tasks.stage import Goal, Potential, Stage, onwards_of
from sim.kernel import Record, part
from sim.physics.bodies import point_of
from sim.props import Prop
from sim.vectors import axes_of, scale, sub, vec

if TYPE_CHECKING:
    from envs.settings import EnvSettings

RUN_UP = 0.4  # m before the zone at which the pilot lines up
RUN_IN = 0.5  # m inside it at which it means to stop. At full speed, one decision would take it on into the miss zone


class Reach(Stage):
    kind: Literal["reach"]

    def check(self, prop: Prop, settings: "EnvSettings") -> None:
        if prop.target_zone is None:
            raise ValueError(f"{self.prop} has no target_zone to reach")

    def constants(self, prop: Prop, settings: "EnvSettings") -> dict[str, Any]:
        assert prop.target_zone
        centre, half = np.array(prop.target_zone.centre), np.divide(prop.target_zone.size, 2)
        aim = np.clip(prop.target, centre - 0.9 * half, centre + 0.9 * half)
        entry = abs(aim[2] - centre[2]) + half[2] + settings.vehicle.size[2] / 2
        return {"aim": aim, "entry": entry, "room": (half - np.abs(aim - centre))[:2]}

    @staticmethod
    @part
    def outcome(c: Record, state: Record, pose: Record, progress: Record) -> int:
        return MISS if pose.in_miss_zone else SUCCESS if pose.in_target_zone else RUNNING

    @staticmethod
    @part
    def potential(c: Record, state: Record, pose: Record, progress: Record) -> Potential:
        to_aim = sub(point_of(pose, c.aim), vec(state.position))
        return Potential(to_aim, onwards_of(state, pose, c.aim), to_aim, 0.0)

    @staticmethod
    @part
    def goal(c: Record, state: Record, pose: Record, progress: Record) -> Goal:
        direction = scale(axes_of(pose.axes)[2], onwards_of(state, pose, c.aim))
        stop = max(c.entry - RUN_IN, 0.0)
        return Goal(point_of(pose, c.aim), direction, c.entry + RUN_UP, c.entry, stop, (c.room[0], c.room[1]))
