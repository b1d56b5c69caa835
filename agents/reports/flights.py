"""The course of each evaluated episode, and what can be measured on it beyond its outcome."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.evaluation.episodes import Decision, Episode
from envs.batch import ACTIONS, Arrays

# What is kept of each moment, with the names of its columns. Whatever a back end does not report is NaN.
COLUMNS = {
    "position": ("x", "y", "z"),
    "velocity": ("velocity_x", "velocity_y", "velocity_z"),
    "attitude": ("pitch", "yaw", "roll", "depth"),
    "gate_position": ("gate_x", "gate_y", "gate_z"),
    "gate_yaw": ("gate_yaw",),
    "gate_in_view": ("gate_in_view",),
    "fog_density": ("fog_density",),
    "action": tuple(f"action_{name}" for name in ACTIONS),
    "reward": ("reward",),
    "current": ("current_x", "current_y", "current_z"),
}
MOMENT = np.dtype([(name, np.float32, (len(columns),)) for name, columns in COLUMNS.items()])


@dataclass(frozen=True)
class Flight:
    episode: Episode
    moments: np.ndarray  # (length + 1,) MOMENT; the last is the final state, and has no action or reward
    interval: float  # s between moments

    @property
    def is_located(self) -> bool:
        return bool(np.isfinite(self.moments["position"][0, 0]))

    def measures(self) -> dict[str, float]:
        """NaN where a measure does not apply, or the back end does not tell."""
        moments, first = self.moments, self.moments[0]
        path = float(np.linalg.norm(np.diff(moments["position"], axis=0), axis=1).sum())
        direct = float(np.linalg.norm(moments["position"][-1] - first["position"]))
        changes = np.abs(np.diff(moments["action"][:-1], axis=0))
        sightings = np.flatnonzero(moments["gate_in_view"] == 1)
        right, _, ahead = first["gate_position"] - first["position"]
        bearing = math.degrees(math.atan2(right, ahead)) - float(first["attitude"][1])
        return {
            "seconds": self.episode.length * self.interval,
            "path_efficiency": direct / path if path > 0 else math.nan,
            "action_change": float(changes.mean()) if len(changes) else math.nan,
            "seconds_to_sighting": float(sightings[0]) * self.interval if len(sightings) else math.nan,
            "start_bearing": abs((bearing + 180) % 360 - 180),
            "fog_density": float(first["fog_density"][0]),
            "current": float(np.linalg.norm(first["current"])),
        }


class FlightRecorder:
    """Pass it to `run_episodes` as `watch`."""

    def __init__(self) -> None:
        self._keys: list[np.ndarray] = []  # env and episode number of each moment
        self._moments: list[np.ndarray] = []

    def __call__(self, decision: Decision) -> None:
        keys = np.stack([decision.envs, decision.numbers], 1)
        before = _moments(decision.observation["sensors"], decision.info)
        before["action"], before["reward"] = decision.actions, decision.rewards[:, None]
        self._keys += [keys, keys[decision.ended]]
        self._moments += [before, _moments(decision.sensors_after, decision.info_after)[decision.ended]]

    def flights(self, episodes: Sequence[Episode], interval: float) -> list[Flight]:
        keys, which, counts = np.unique(np.concatenate(self._keys), axis=0, return_inverse=True, return_counts=True)
        runs = np.split(np.concatenate(self._moments)[np.argsort(which, kind="stable")], counts.cumsum()[:-1])
        by_key = dict(zip(map(tuple, keys.tolist()), runs, strict=True))
        return [Flight(episode, by_key[episode.env, episode.number], interval) for episode in episodes]


def _moments(sensors: np.ndarray, info: Arrays) -> np.ndarray:
    moments = np.full(len(sensors), np.nan, MOMENT)
    moments["attitude"] = sensors[:, 6:]
    for name in {"position", "velocity", "gate_position", "fog_density", "current"} & set(info):
        moments[name] = info[name].reshape(len(sensors), -1)
    if "gate_rotation" in info:
        moments["gate_yaw"] = info["gate_rotation"][:, 1:2]
    if "gate_box" in info:
        moments["gate_in_view"] = info["gate_box"][:, 2:3] > 0
    return moments


def trajectory_rows(flights: Sequence[Flight]) -> Iterator[Sequence[Any]]:
    yield "episode", "outcome", "step", "seconds", *(column for columns in COLUMNS.values() for column in columns)
    for index, flight in enumerate(flights):
        values = flight.moments.view(np.float32).reshape(len(flight.moments), -1).astype(float).round(4)
        for step, row in enumerate(np.where(np.isnan(values), np.array(None), values).tolist()):
            yield index, flight.episode.outcome, step, round(step * flight.interval, 6), *row


def episode_table(flights: Sequence[Flight]) -> dict[str, np.ndarray]:
    """One column per field of `Episode` and per measure."""
    table = defaultdict(list)
    for index, flight in enumerate(flights):
        for name, value in {"episode": index, **flight.episode._asdict(), **flight.measures()}.items():
            table[name].append(value)
    return {name: np.array(column) for name, column in table.items()}
