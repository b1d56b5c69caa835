"""Takes each env through its task's stages."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from envs.settings import EnvSettings
from envs.tasks.outcomes import EMERGENCE, RUNNING, SUCCESS, TIMEOUT
from envs.tasks.stage import Goal, Potential, Stage
from sim.kernel import Record, columns, kernel, part, record
from sim.physics.triggers import clear
from sim.vectors import put

_VEC = (np.float64, (3,))
# Where one env stands in its task.
PROGRESS = np.dtype(
    [
        ("stage", np.int64),  # the one that it is in, or the last
        ("finished", np.int64),  # how many it has behind it
        ("outcome", np.int64),
        ("begun", np.bool_),  # the stage has been set up
        ("deadline", np.float64),  # in physics steps since the reset
        ("memory", np.float64),
        ("done", np.bool_),  # it has succeeded, and may be coasting
        ("collided", np.bool_),  # by then
        *((name, np.float64, (4,)) for name in ("action", "last_action")),
        # What the latest decision is paid for: whether it finished a stage, that stage's prop, and its `Potential`.
        ("scored", np.bool_),
        ("prop", np.int64),
        *((name, *_VEC) for name in ("lowest", "look")),
        *((name, np.float64) for name in ("onwards", "gain")),
    ],
    align=True,
)
# A `Goal`, as `info["goal"]` holds it.
GOAL = np.dtype(
    [
        *((name, np.float32, 3) for name in ("position", "direction")),
        *((name, np.float32) for name in ("standoff", "entry", "stop")),
        ("room", np.float32, 2),
    ]
)


class Referee:
    """`states` and `poses` are a back end's, which it keeps up to date."""

    def __init__(self, settings: EnvSettings, states: np.ndarray, poses: np.ndarray) -> None:
        task, names, placed = settings.task, list(settings.scene.named), settings.placed
        self.progress = np.zeros(len(states), PROGRESS)
        self._bytes, self._nobody = self.progress[:, None].view(np.uint8), np.zeros(len(states), bool)
        props = [names.index(stage.prop) for stage in task.stages]
        self._records, self._stages = (states, poses, self.progress), []
        for index, (stage, prop) in enumerate(zip(task.stages, props, strict=True)):
            limit = stage.limit / settings.scene.physics_step if stage.limit else math.inf
            place = {"index": index, "last": len(props) - 1, "prop": prop, "limit": limit}
            place["coast"] = round(task.coast / settings.scene.physics_step)
            own = stage.constants(placed[prop].prop, settings)
            self._stages.append((_kernel_of(type(stage)), record({**place, "max_steps": task.max_steps, "own": own})))

    def restart(self, mask: np.ndarray) -> np.ndarray:
        """Put the masked envs at their first stage. Like `judge`, it returns every env's goal."""
        self._bytes[mask] = 0  # numpy is far slower at zeroing records
        return self.judge(self._nobody)

    def judge(self, stepped: np.ndarray) -> np.ndarray:
        """Bring `progress` up to date after a decision of the masked envs, and return every env's GOAL as columns."""
        goals = np.empty(len(stepped), GOAL)
        for run, constants in self._stages:
            run(constants, *self._records, stepped, goals)
        return columns(goals)


@cache
def _kernel_of(kind: type[Stage]) -> Callable[..., None]:
    outcome_of, potential_of, goal_of = kind.outcome, kind.potential, kind.goal

    @kernel
    def run(
        stage: Record,
        states: np.ndarray,
        poses: np.ndarray,
        progresses: np.ndarray,
        stepped: np.ndarray,
        goals: np.ndarray,
    ) -> None:
        for i in range(len(states)):
            state, pose, progress = states[i], poses[i, int(stage.prop)], progresses[i]
            if progress.stage != stage.index:
                continue
            if not progress.begun:
                clear(pose)
                progress.begun, progress.memory, progress.deadline = True, 0.0, state.steps + stage.limit
            elif stepped[i] and progress.done:
                _coast(progress, state)
            elif stepped[i]:
                _note(progress, int(stage.prop), potential_of(stage.own, state, pose, progress))
                _settle(progress, outcome_of(stage.own, state, pose, progress), state, stage)
            _write(goals[i], goal_of(stage.own, state, pose, progress))

    return run


@part
def _settle(progress: Record, outcome: int, state: Record, stage: Record) -> None:
    """When several outcomes apply within one decision, the Unity scene's order decides."""
    outcome = EMERGENCE if state.emerged else outcome
    progress.scored = outcome == SUCCESS
    if progress.scored:
        progress.finished += 1
        if stage.index < stage.last:
            outcome, progress.stage, progress.begun, progress.deadline = RUNNING, progress.stage + 1, False, math.inf
        else:
            progress.done, progress.deadline, progress.collided = True, state.steps + stage.coast, state.collided
            progress.outcome = RUNNING if stage.coast else SUCCESS
            return
    late = state.steps >= min(stage.max_steps, progress.deadline)
    progress.outcome = TIMEOUT if outcome == RUNNING and late else outcome


@part
def _coast(progress: Record, state: Record) -> None:
    """Nothing that happens after the success counts."""
    state.collided, progress.scored = progress.collided, False
    progress.outcome = SUCCESS if state.steps >= progress.deadline else RUNNING


@part
def is_paid(progress: Record) -> bool:
    return progress.scored or not progress.done


@part
def _note(progress: Record, prop: int, potential: Potential) -> None:
    put(progress.lowest, potential.lowest)
    put(progress.look, potential.look)
    progress.prop, progress.onwards, progress.gain = prop, potential.onwards, potential.gain


@part
def _write(into: Record, goal: Goal) -> None:
    put(into.position, goal.position)
    put(into.direction, goal.direction)
    into.standoff, into.entry, into.stop = goal.standoff, goal.entry, goal.stop
    into.room[0], into.room[1] = goal.room
