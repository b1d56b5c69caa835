"""The stage `hold`: stay at a distance from a prop, at its height and facing it, for a time. Touch nothing."""

import math
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, PositiveFloat

from envs.tasks.outcomes import MISS, RUNNING, SUCCESS
from envs.tasks.stage import Goal, Potential, Stage
from sim.kernel import Record, part
from sim.physics.bodies import point_of
from sim.props import Prop
from sim.quantities import Name
from sim.vectors import Vec, axes_of, dot, scale, sub, unit, vec

if TYPE_CHECKING:
    from envs.settings import EnvSettings


class Hold(Stage):
    kind: Literal["hold"]
    point: Name | None = None  # one of the prop's `points`; by default, its target
    distance: PositiveFloat  # m from the hull's centre, seen from above, on any side
    seconds: PositiveFloat  # without a break
    tolerance: PositiveFloat = 0.25  # m, of the distance and of the height
    facing: Annotated[float, Field(gt=0, le=180)] = 20  # degrees

    def check(self, prop: Prop, settings: "EnvSettings") -> None:
        if self.point and self.point not in prop.points:
            raise ValueError(f"{self.prop}.points has no {self.point}, but {', '.join(prop.points) or 'none'}")
        if prop.solid and self.distance <= (bow := settings.vehicle.size[2] / 2):
            raise ValueError(f"distance is from the hull's centre, so it must exceed the {bow:.3g} m to its bow")

    def constants(self, prop: Prop, settings: "EnvSettings") -> dict[str, Any]:
        return {
            "point": prop.points[self.point] if self.point else prop.target,
            "distance": self.distance,
            "tolerance": self.tolerance,
            "least_cosine": math.cos(math.radians(self.facing)),
            "decisions": math.ceil(round(self.seconds / settings.scene.decision_interval, 6)),
        }

    @staticmethod
    @part
    def outcome(c: Record, state: Record, pose: Record, progress: Record) -> int:
        """`memory` counts the decisions in a row that ended on station. The time runs from the first of them."""
        progress.memory = progress.memory + 1 if _is_on_station(c, state, pose) else 0
        return MISS if state.bumped else SUCCESS if progress.memory > c.decisions else RUNNING

    @staticmethod
    @part
    def potential(c: Record, state: Record, pose: Record, progress: Record) -> Potential:
        to_point, direction = _bearing(c, state, pose)
        # It comes before `outcome`, so `memory` is that of the last decision. Leaving gives back all that was gained.
        gain = (1.0 if _is_on_station(c, state, pose) else -progress.memory) / c.decisions
        return Potential(sub(to_point, scale(direction, c.distance)), 0.0, to_point, gain)

    @staticmethod
    @part
    def goal(c: Record, state: Record, pose: Record, progress: Record) -> Goal:
        room = c.tolerance, c.tolerance
        return Goal(point_of(pose, c.point), _bearing(c, state, pose)[1], 2 * c.distance, c.distance, c.distance, room)


@part
def _bearing(c: Record, state: Record, pose: Record) -> tuple[Vec, Vec]:
    """From the hull to the point, and the level direction of that."""
    x, y, z = sub(point_of(pose, c.point), vec(state.position))
    return (x, y, z), unit((x, 0.0, z))


@part
def _is_on_station(c: Record, state: Record, pose: Record) -> bool:
    to_point, direction = _bearing(c, state, pose)
    x, _, z = axes_of(state.axes)[2]
    placed = max(abs(dot(to_point, direction) - c.distance), abs(to_point[1])) <= c.tolerance
    return placed and dot(unit((x, 0.0, z)), direction) >= c.least_cosine
