"""Where a hull is least likely to touch anything as it goes through a prop's openings."""

from typing import NamedTuple

import numpy as np

from sim.quantities import Size

CELLS = 200  # along the longer side of an opening
ERROR = (0.3, 0.2)  # m by which a vehicle is taken to miss its aim, sideways and in height
AS_GOOD = 0.98  # a way with this share of the best one's chance is offered too
LEAST_ROOM = 0.02  # m


class Ways(NamedTuple):
    """Lengths are along the prop's x and y, from its target."""

    aims: np.ndarray  # (K, 2) for the hull's centre
    rooms: np.ndarray  # (K, 2) how far from there it is still clear


def clearest_ways(openings: np.ndarray, solids: np.ndarray, size: Size) -> Ways:
    """`openings` and `solids` are as in `sim.physics.bodies`. A divider can make two ways of one opening."""
    chances, aims, rooms = map(
        np.array, zip(*(way for each in openings for way in _ways(each, solids, size)), strict=True)
    )
    good = chances >= AS_GOOD * chances.max()
    return Ways(aims[good], rooms[good])


def _ways(opening: np.ndarray, solids: np.ndarray, size: Size) -> list[tuple[float, np.ndarray, np.ndarray]]:
    """The chance, aim and room of each place that is better than those to its left and right."""
    cell = np.ptp(opening, axis=1).max() / CELLS
    xs, ys = (np.linspace(low, high, round((high - low) / cell) + 2) for low, high in opening)
    free = _free(xs, ys, solids, np.divide(size[:2], 2), cell)
    chance = _blur(xs, ERROR[0]) @ free @ _blur(ys, ERROR[1])
    # In a wide gap the chance is flat. This tilt makes the middle its peak.
    tilted = chance + 1e-3 * _blur(xs, np.ptp(xs)) @ free @ _blur(ys, np.ptp(ys))
    rows = tilted.argmax(1)
    best = np.pad(tilted.max(1), 1, constant_values=-1)
    peaks = np.flatnonzero((best[1:-1] > best[:-2]) & (best[1:-1] >= best[2:]))
    ways = []
    for column, row in zip(peaks, rows[peaks], strict=True):
        gaps = np.abs(xs[~free[:, row]] - xs[column]), np.abs(ys[~free[column]] - ys[row])
        ways.append((chance[column, row], np.array([xs[column], ys[row]]), np.maximum([*map(min, gaps)], LEAST_ROOM)))
    return ways


def _free(xs: np.ndarray, ys: np.ndarray, solids: np.ndarray, half: np.ndarray, cell: float) -> np.ndarray:
    """(X, Y) where the centre of a hull with these half-sides leaves it within the opening and clear of every solid."""
    free = np.outer((xs > xs[0] + half[0]) & (xs < xs[-1] - half[0]), (ys > ys[0] + half[1]) & (ys < ys[-1] - half[1]))
    for corner, along, across, radius in solids.tolist():
        s, t = (np.linspace(0, 1, min(int(np.hypot(*side[:2]) / (4 * cell)), 64) + 2) for side in (along, across))
        x, y, _ = (corner + s[:, None, None] * along + t[:, None] * across).reshape(-1, 3).T
        beside, level = np.abs(xs[:, None] - x) < half[0] + radius, np.abs(ys - y[:, None]) < half[1] + radius
        free &= beside.astype(np.float32) @ level.astype(np.float32) == 0
    return free


def _blur(places: np.ndarray, deviation: float) -> np.ndarray:
    """(P, P) the chance that aiming at one place hits another."""
    step = places[1] - places[0]
    return np.exp(-0.5 * np.square((places[:, None] - places) / deviation)) * step / (deviation * np.sqrt(2 * np.pi))
