import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from envs.world import default_world
from sim.twin import Twin


@pytest.fixture
def posed():
    """A twin with the gate's foot at (10, 8, -22), square to the axes, and a vehicle at rest at each position."""

    def make(positions, angles=(0, 0, 0), *overrides, image_size=None):
        positions = np.atleast_2d(positions)
        twin = Twin(default_world(*overrides), len(positions), image_size)
        twin.reset(None, np.arange(len(positions)))
        yaw_pitch_roll = np.atleast_2d(angles)[:, [1, 0, 2]]
        twin.state["position"] = positions
        twin.state["axes"] = Rotation.from_euler("YXZ", yaw_pitch_roll, degrees=True).as_matrix().transpose(0, 2, 1)
        twin.poses["origin"][:, 0], twin.poses["axes"][:, 0], twin.poses["shown"][:, 1:] = (
            (10, 8, -22),
            np.eye(3),
            False,
        )
        return twin

    return make
