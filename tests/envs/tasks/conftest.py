import numpy as np
import pytest

from envs.make import build, env_settings
from envs.settings import EnvSettings


@pytest.fixture
def course():
    """The box at each position, facing +z. The gate has its foot at (0, 8.5, 0), and a buoy is at (0, 9, 10)."""

    def make(stages, positions=((0, 9, 9),), **gate):
        usual = env_settings(task="pass").plain()
        buoy = {"balls": [{"centre": [0, 0, 0], "radius": 0.15, "colour": [1, 0, 0]}], "points": {"top": [0, 1, 0]}}
        changes = {
            "gate": usual["gate"] | gate,
            "props": {"buoy": buoy},
            "scene": usual["scene"] | {"buoy": usual["scene"]["gate"], "objects": []},
            "task": usual["task"] | {"stages": stages},
        }
        env = build(EnvSettings.checked(usual | changes), len(positions), None)
        env.reset(seed=0)
        state, poses = env.backend.state, env.backend.poses
        poses["origin"], poses["axes"] = [(0, 8.5, 0), (0, 9, 10)], np.eye(3)
        state["position"], state["axes"] = positions, np.eye(3)
        return env

    return make
