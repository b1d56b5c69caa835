"""The course of each evaluated episode, and what can be measured on it beyond its outcome."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.evaluation.episodes import Decision, Episode
from envs.batch import ACTIONS, Arrays
from envs.tasks.settings import Task
from sim.sensors.inertial import ATTITUDE_AND_DEPTH, INERTIAL

RESULTS = "env", "number", "outcome", "reward", "evaluation_reward", "length", "collided"


def moment_of(task: Task) -> np.dtype:
    """What is kept of each moment. Whatever a back end does not report is NaN."""
    prop = [("position", np.float32, 3), ("yaw", np.float32), ("in_view", np.float32)]
    return np.dtype(
        [
            *((name, np.float32, 3) for name in ("position", "velocity")),
            ("attitude", [(name, np.float32) for name in ATTITUDE_AND_DEPTH]),
            ("props", [(name, prop) for name in dict.fromkeys(stage.prop for stage in task.stages)]),
            ("fog_density", np.float32),
            ("action", np.float32, len(ACTIONS)),
            ("reward", np.float32),
            ("current", np.float32, 3),
            *([("stages", np.float32)] if len(task.stages) > 1 else []),  # that are finished
        ]
    )


def _columns(moment: np.dtype) -> Iterator[str]:
    yield from ("x", "y", "z", "velocity_x", "velocity_y", "velocity_z", *ATTITUDE_AND_DEPTH)
    yield from (f"{prop}_{name}" for prop in moment["props"].names or () for name in (*"xyz", "yaw", "in_view"))
    yield from ("fog_density", *(f"action_{name}" for name in ACTIONS), "reward", "current_x", "current_y", "current_z")
    yield from {"stages"} & set(moment.names or ())


@dataclass(frozen=True)
class Flight:
    episode: Episode
    moments: np.ndarray  # (length + 1,) as `moment_of` gives; the last is the final state, and has no action or reward
    interval: float  # s between moments

    @property
    def is_located(self) -> bool:
        return bool(np.isfinite(self.moments["position"][0, 0]))

    def measures(self) -> dict[str, float]:
        """NaN where a measure does not apply, or the back end does not tell. The prop is the first stage's."""
        moments, first = self.moments, self.moments[0]
        prop = moments["props"][next(iter(moments.dtype["props"].names or ()))]
        path = float(np.linalg.norm(np.diff(moments["position"], axis=0), axis=1).sum())
        direct = float(np.linalg.norm(moments["position"][-1] - first["position"]))
        changes = np.abs(np.diff(moments["action"][:-1], axis=0))
        sightings = np.flatnonzero(prop["in_view"] == 1)
        right, _, ahead = prop["position"][0] - first["position"]
        bearing = math.degrees(math.atan2(right, ahead)) - float(first["attitude"]["yaw"])
        return {
            "seconds": self.episode.length * self.interval,
            "path_efficiency": direct / path if path > 0 else math.nan,
            "action_change": float(changes.mean()) if len(changes) else math.nan,
            "seconds_to_sighting": float(sightings[0]) * self.interval if len(sightings) else math.nan,
            "start_bearing": abs((bearing + 180) % 360 - 180),
            "fog_density": float(first["fog_density"]),
            "current": float(np.linalg.norm(first["current"])),
        }


class FlightRecorder:
    """Pass it to `run_episodes` as `watch`."""

    def __init__(self, task: Task) -> None:
        self._moment = moment_of(task)
        self._keys: list[np.ndarray] = []  # env and episode number of each moment
        self._moments: list[np.ndarray] = []

    def __call__(self, decision: Decision) -> None:
        keys = np.stack([decision.envs, decision.numbers], 1)
        before = self._moments_of(decision.observation["sensors"], decision.info)
        before["action"], before["reward"] = decision.actions, decision.rewards
        self._keys += [keys, keys[decision.ended]]
        self._moments += [before, self._moments_of(decision.sensors_after, decision.info_after)[decision.ended]]

    def flights(self, episodes: Sequence[Episode], interval: float) -> list[Flight]:
        keys, which, counts = np.unique(np.concatenate(self._keys), axis=0, return_inverse=True, return_counts=True)
        runs = np.split(np.concatenate(self._moments)[np.argsort(which, kind="stable")], counts.cumsum()[:-1])
        by_key = dict(zip(map(tuple, keys.tolist()), runs, strict=True))
        flights = [Flight(each, by_key[each.env, each.number][: each.length + 1], interval) for each in episodes]
        for flight in flights:  # which may have coasted on
            flight.moments["action"][-1] = flight.moments["reward"][-1] = np.nan
        return flights

    def _moments_of(self, sensors: np.ndarray, info: Arrays) -> np.ndarray:
        moments = np.full(len(sensors), np.nan, self._moment)
        for name in ATTITUDE_AND_DEPTH:
            moments["attitude"][name] = INERTIAL.read(sensors, name)
        for name in {"position", "velocity", "fog_density", "current", "stages"} & set(info):
            moments[name] = info[name]
        for name in self._moment["props"].names or ():
            prop = moments["props"][name]
            if f"{name}_position" in info:
                prop["position"], prop["yaw"] = info[f"{name}_position"], info[f"{name}_rotation"][:, 1]
            if f"{name}_box" in info:
                prop["in_view"] = info[f"{name}_box"][:, 2] > 0
        return moments


def trajectory_rows(flights: Sequence[Flight]) -> Iterator[Sequence[Any]]:
    yield "episode", "outcome", "step", "seconds", *_columns(flights[0].moments.dtype)
    for index, flight in enumerate(flights):
        values = flight.moments.view(np.float32).reshape(len(flight.moments), -1).astype(float).round(4)
        for step, row in enumerate(np.where(np.isnan(values), np.array(None), values).tolist()):
            yield index, flight.episode.outcome, step, round(step * flight.interval, 6), *row


def episode_table(flights: Sequence[Flight]) -> dict[str, np.ndarray]:
    """A column for each of an episode's results and measures."""
    table = defaultdict(list)
    for index, flight in enumerate(flights):
        episode = flight.episode
        row = {"episode": index, **{name: getattr(episode, name) for name in RESULTS}, **flight.measures()}
        if episode.stages:
            row |= {"stages": sum(episode.stages), "score": episode.score}
        for name, value in row.items():
            table[name].append(value)
    return {name: np.array(column) for name, column in table.items()}
