"""The pilot, limited to what a camera has seen: a student cannot copy a turn towards something that it never saw."""

from typing import NamedTuple

import numpy as np

from envs.batch import Arrays
from envs.pilot import in_hull, nose_of, pilot, steer
from envs.tasks.referee import GOAL
from sim.kernel import named

EDGE = 0.47  # of the frame, from its middle: a box whose centre is further out is only a sliver
LEAST_CLARITY = 0.03  # the share of a prop's colour that must get through the water
MEMORY = 4.0  # s out of sight after which a prop that is not close is searched for again
CLOSE = 1.0  # m beyond the goal's standoff
DEPTH_GAIN = 0.5  # 1/s, while it searches
SURE = 1.0  # s after the success from which the task counts as done: a vehicle that stops too soon has failed
ESTIMATES, SIGHTING = 11, 5


class Lesson(NamedTuple):
    """One row for each env."""

    actions: np.ndarray
    done: np.ndarray
    # (N, ESTIMATES) in the hull's level frame, at about unit scale: where the goal is and which way it is to be
    # approached, both NaN until it has been seen, and then the velocity and the current.
    truth: np.ndarray
    # (N, SIGHTING) what one frame tells, at about unit scale: the goal's bearing, elevation, range and slant, and 1.
    # All are 0 while it is out of sight.
    sighting: np.ndarray


class Teacher:
    """Until it has seen the stage's prop, it turns right on the spot at its first depth. Then it is the pilot."""

    def __init__(self, num_envs: int, decision_interval: float) -> None:
        self._interval = decision_interval
        self._unseen, self._done_for = np.zeros(num_envs), np.zeros(num_envs)  # s
        self._height, self._stages = np.zeros(num_envs), np.zeros(num_envs, int)

    def __call__(self, observation: Arrays, info: Arrays, starts: np.ndarray) -> Lesson:
        """Call it once for every decision of the whole batch. `starts` is true where an episode begins."""
        goal, height, yaw = named(info["goal"], GOAL), info["position"][:, 1], np.radians(info["rotation"][:, 1])
        to_goal = goal["position"] - info["position"]
        distance, stages = np.linalg.norm(to_goal, axis=1), info.get("stages", self._stages)
        done = info.get("done", np.False_)
        fresh = starts | ((stages != self._stages) & ~done)
        lost = (self._unseen > MEMORY) & (distance > goal["standoff"] + CLOSE) & ~done
        self._unseen = np.where(fresh | lost, np.inf, self._unseen + self._interval)
        self._unseen[in_sight := _in_sight(info, distance)] = 0
        searching = np.isinf(self._unseen)
        self._height = np.where(starts, height, self._height)
        self._stages, self._done_for = stages, (self._done_for + self._interval) * done

        search = steer(observation, info, 0j * yaw, DEPTH_GAIN * (self._height - height), yaw + np.pi / 2)
        nose, current = nose_of(info), info.get("current", 0 * to_goal)
        offset, slant = in_hull(to_goal, nose), 2 * in_hull(goal["direction"], nose)[:, ::2]
        place = np.hstack([np.arcsinh(offset), slant])
        motion = np.hstack([in_hull(info["velocity"], nose), in_hull(current, nose)]) * 3
        truth = np.hstack([np.where(searching[:, None], np.nan, place), motion])
        actions = np.where(searching[:, None], search, pilot(observation, info))
        sighting = _sighting(offset, slant[:, :1]) * in_sight[:, None]
        return Lesson(actions, self._done_for > SURE, truth.astype(np.float32), sighting.astype(np.float32))


def _sighting(offset: np.ndarray, slant: np.ndarray) -> np.ndarray:
    ahead = offset[:, 2:].clip(1)
    return np.hstack([5 * offset[:, :2] / ahead, 2 * np.log(ahead / 3.5), slant, np.ones_like(ahead)]).clip(-5, 5)


def _in_sight(info: Arrays, distance: np.ndarray) -> np.ndarray:
    centre, size = info["goal_box"][:, :2], info["goal_box"][:, 2:]
    clear = np.exp(-info.get("fog_density", 0) * distance) > LEAST_CLARITY
    return (size > 0).all(1) & (np.abs(centre - 0.5) < EDGE).all(1) & clear
