"""A back end's records as the arrays of an `info`. Numpy is five times slower at copying short fields."""

import numpy as np

from sim.kernel import kernel
from sim.physics.bodies import point_of
from sim.vectors import axes_of, put, to_euler


@kernel
def motion_of(states: np.ndarray) -> np.ndarray:
    """(3, N, 3) the hulls' positions, rotations and velocities."""
    vectors = np.empty((3, len(states), 3))
    for i in range(len(states)):
        for k in range(3):
            vectors[0, i, k], vectors[1, i, k] = states[i].position[k], states[i].rotation[k]
            vectors[2, i, k] = states[i].velocity[k]
    return vectors


@kernel
def places_of(poses: np.ndarray, chosen: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """(2, M, N, 3) the positions of the first M props' targets in the N `chosen` envs, and the props' rotations."""
    places = np.empty((2, len(targets), len(chosen), 3))
    for m in range(len(targets)):
        for n, i in enumerate(chosen):
            put(places[0, m, n], point_of(poses[i, m], targets[m]))
            put(places[1, m, n], to_euler(axes_of(poses[i, m].axes)))
    return places
