"""The stage `pass`: take the whole hull through a prop's opening, touching nothing."""

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from envs.tasks.clearance import clearest_ways
from envs.tasks.outcomes import MISS, RUNNING, SUCCESS
from envs.tasks.stage import Goal, Potential, Stage, onwards_of, viewing_distance
from sim.kernel import Record, part
from sim.physics.bodies import half_thickness, openings_of, point_of, solids_of
from sim.props import Prop
from sim.quantities import Name
from sim.vectors import add, axes_of, scale, sub, to_body, to_world, vec

if TYPE_CHECKING:
    from envs.settings import EnvSettings

OVERSHOOT = 2.0  # m beyond clearing the prop at which the pilot would stop


class Pass(Stage):
    kind: Literal["pass"]
    opening: Name | None = None  # one of the prop's `openings`; by default, any counts

    def check(self, prop: Prop, settings: "EnvSettings") -> None:
        if not prop.apertures:
            raise ValueError(f"{self.prop} has no opening to pass through")
        if self.opening and self.opening not in prop.openings:
            raise ValueError(f"{self.prop}.openings has no {self.opening}, but {', '.join(prop.openings) or 'none'}")
        (wide, high, long), (x, y, _) = settings.vehicle.size, prop.target
        radius = min((pipe.radius for pipe in prop.pipes), default=0)
        for each in (
            each for each, counts in zip(prop.apertures.values(), self._counting(prop), strict=True) if counts
        ):
            if np.ptp(each.x) - 2 * radius <= min(wide, long) or np.ptp(each.y) - radius <= high:
                raise ValueError(f"vehicle.size does not fit through {self.prop}.opening ({each})")
            if not (prop.openings or (each.x[0] < x < each.x[1] and each.y[0] < y < each.y[1])):
                raise ValueError(f"{self.prop}.target must lie within {self.prop}.opening ({each})")

    def constants(self, prop: Prop, settings: "EnvSettings") -> dict[str, Any]:
        solids, counting, passage = solids_of(prop), self._counting(prop), settings.reward.passage
        assert passage
        ways = clearest_ways(openings_of(prop)[counting], solids[: len(solids) * prop.solid], settings.vehicle.size)
        return {
            "target": prop.target,
            "counting": counting @ 2 ** np.arange(len(counting)),  # the bits of `outside` that it takes to miss
            "aims": ways.aims,
            "rooms": ways.rooms,
            # The target stands for a lone way through. Of several, each stands for itself.
            "bowls": ways.aims if prop.openings or len(ways.aims) > 1 else [(0, -passage.below)],
            "behind": passage.behind,
            "entry": half_thickness(solids) + settings.vehicle.size[2] / 2,
            "standoff": max(viewing_distance(prop, aside, settings) for aside, _ in ways.aims),
        }

    def _counting(self, prop: Prop) -> np.ndarray:
        return np.array([self.opening in (None, name) for name in prop.apertures])

    @staticmethod
    @part
    def outcome(c: Record, state: Record, pose: Record, progress: Record) -> int:
        strayed = pose.outside & int(c.counting) == int(c.counting)
        return MISS if strayed or state.bumped else SUCCESS if pose.beyond else RUNNING

    @staticmethod
    @part
    def potential(c: Record, state: Record, pose: Record, progress: Record) -> Potential:
        (aside, above), onwards = c.bowls[_nearest_way(c, state, pose)], onwards_of(state, pose, c.target)
        lowest = add(point_of(pose, c.target), to_world(axes_of(pose.axes), (aside, above, onwards * c.behind)))
        return Potential(sub(lowest, vec(state.position)), onwards, sub(lowest, vec(state.position)), 0.0)

    @staticmethod
    @part
    def goal(c: Record, state: Record, pose: Record, progress: Record) -> Goal:
        way, axes = _nearest_way(c, state, pose), axes_of(pose.axes)
        position = add(point_of(pose, c.target), to_world(axes, (c.aims[way, 0], c.aims[way, 1], 0.0)))
        direction, room = scale(axes[2], onwards_of(state, pose, c.target)), (c.rooms[way, 0], c.rooms[way, 1])
        return Goal(position, direction, c.standoff, c.entry, -c.entry - OVERSHOOT, room)


@part
def _nearest_way(c: Record, state: Record, pose: Record) -> int:
    x, y, _ = to_body(axes_of(pose.axes), sub(vec(state.position), point_of(pose, c.target)))
    nearest, least = 0, math.inf
    for k in range(len(c.aims)):
        distance = math.hypot(c.aims[k, 0] - x, c.aims[k, 1] - y)
        if distance < least:
            nearest = k
            least = distance
    return nearest
