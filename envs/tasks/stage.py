"""What a kind of stage is. To add one, subclass `Stage` and add the class to `envs.tasks.settings.AnyStage`."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from configs.schema import Settings
from sim.kernel import Record, part
from sim.physics.bodies import corners_of, point_of, solids_of
from sim.props import Prop
from sim.quantities import Name
from sim.vectors import Vec, axes_of, dot, sub, vec

if TYPE_CHECKING:
    from envs.settings import EnvSettings

STANDOFF = (1.5, 4.5)  # m: the least and the most at which the pilot lines up


class Goal(NamedTuple):
    """What the pilot is to do: come to `position` along `direction`, facing that way. Distances are those before it."""

    position: Vec  # world frame
    direction: Vec  # world frame; only its level part counts
    standoff: float  # at which to line up
    entry: float  # by which to be lined up
    stop: float  # negative to go through
    room: tuple[float, float]  # how far off the line it may be, sideways and in height


class Potential(NamedTuple):
    """A bowl whose lowest point the vehicle is paid for nearing. Vectors are in the world frame, from the hull."""

    lowest: Vec
    onwards: float  # 1 or -1 if it should come along or against the prop's z axis, and 0 if from any side
    look: Vec  # where it should face
    gain: float  # the share of the stage that this decision did, or undid, other than by moving


class Stage(Settings):
    """The three static methods are kernel parts. They get the record of `constants`, the env's STATE, the PROP record
    of the stage's prop, and a record whose `memory` is the stage's to keep a number in, and begins at 0.
    """

    kind: str
    prop: Name  # as the scene names it
    points: NonNegativeFloat = 0  # towards the task's score
    limit: PositiveFloat | None = None  # s, after which the episode times out

    def check(self, prop: Prop, settings: "EnvSettings") -> None:
        """Raise a ValueError if the stage cannot be flown."""

    def constants(self, prop: Prop, settings: "EnvSettings") -> dict[str, Any]:
        raise NotImplementedError

    @staticmethod
    def outcome(c: Record, state: Record, pose: Record, progress: Record) -> int:
        """RUNNING, SUCCESS or MISS, after a decision."""
        raise NotImplementedError

    @staticmethod
    def potential(c: Record, state: Record, pose: Record, progress: Record) -> Potential:
        raise NotImplementedError

    @staticmethod
    def goal(c: Record, state: Record, pose: Record, progress: Record) -> Goal:
        raise NotImplementedError


def viewing_distance(prop: Prop, aim: float, settings: "EnvSettings") -> float:
    """From how far before the prop, `aim` metres aside from its target, the front camera sees it from side to side."""
    half_width = np.abs(corners_of(solids_of(prop))[..., 0] - aim).max()
    distance = half_width / math.tan(math.radians(settings.camera.field_of_view / 2)) + settings.camera.position[2]
    return float(np.clip(distance, *STANDOFF))


@part
def onwards_of(state: Record, pose: Record, target: np.ndarray) -> float:
    """1 if the way through the prop is along its z axis, else -1."""
    if pose.side:
        return -pose.side
    return math.copysign(1.0, dot(sub(point_of(pose, target), vec(state.position)), axes_of(pose.axes)[2]))
