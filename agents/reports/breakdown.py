"""Averages of the flights' measures, and success under each condition."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from agents.evaluation.episodes import wilson
from envs.tasks.outcomes import Outcome
from sim.vehicles import Rov
from sim.world import World

BEARINGS = (0, 45, 90, 135, 180)  # degrees between the nose and the first stage's prop at the start
BANDS = 4


def breakdown(table: Mapping[str, np.ndarray], world: World) -> dict[str, Any]:
    """`table` is from `episode_table`, and `world` has the ranges that the episodes were drawn from."""
    succeeded = table["outcome"] == Outcome.SUCCESS.value
    known = Outcome.UNKNOWN.value not in table["outcome"]
    fog_edges = _edges(*world.water.fog_density)
    current_edges = _edges(*world.vehicle.current) if isinstance(world.vehicle, Rov) else np.empty(0)
    return {
        "seconds_to_success": _mean(table["seconds"][succeeded]),
        "path_efficiency": _mean(table["path_efficiency"][succeeded]),
        "action_change": _mean(table["action_change"]),
        "seconds_to_sighting": _mean(table["seconds_to_sighting"]),
        "success_by_bearing": _bands(table["start_bearing"], np.array(BEARINGS), succeeded) if known else [],
        "success_by_fog_density": _bands(table["fog_density"], fog_edges, succeeded) if known else [],
        "success_by_current": _bands(table["current"], current_edges, succeeded),
    }


def _edges(low: float, high: float) -> np.ndarray:
    return np.linspace(low, high, BANDS + 1 if low < high else 2)


def _mean(values: np.ndarray) -> float | None:
    finite = values[np.isfinite(values)]
    return float(finite.mean()) if len(finite) else None


def _bands(values: np.ndarray, edges: np.ndarray, succeeded: np.ndarray) -> list[dict[str, Any]]:
    band = np.where(np.isfinite(values), np.digitize(values, edges[1:-1]), -1)
    return [
        {
            "from": round(low, 6),
            "to": round(high, 6),
            "episodes": len(inside),
            "success": float(inside.mean()),
            "success_interval": wilson(int(inside.sum()), len(inside)),
        }
        for index, (low, high) in enumerate(pairwise(edges.tolist()))
        if len(inside := succeeded[band == index])
    ]
