"""Each reward against values worked by hand from the thesis's equations."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from envs.make import env_settings
from envs.tasks.outcomes import MISS
from envs.tasks.referee import PROGRESS
from envs.tasks.thesis_rewards import ThesisReward
from sim.state import PROP, STATE


def state(steps=1000, **changes):
    """0.8, 1 and 2 m from the target along x, y and z; 60° left of the normal; closing at 1 m/s; turning right."""
    states = np.zeros(1, STATE)
    states["position"], states["steps"] = (-0.8, 1, -2), steps
    states["axes"] = Rotation.from_euler("y", -60, degrees=True).as_matrix().T
    states["velocity"], states["angular_velocity"] = np.array([0.8, -1, 2]) / np.sqrt(5.64), (0, 0.508, 0)
    for name, value in changes.items():
        states[name] = value
    return states


def reward(states, name="complex", succeeded=False, failed=False, origin=0, axes=None):
    settings = env_settings(["gate.target=[0,0,0]"], reward=name)
    poses, progress = np.zeros((len(states), 1), PROP), np.zeros(len(states), PROGRESS)
    poses["origin"][:, 0], poses["axes"][:, 0] = origin, np.eye(3) if axes is None else axes
    progress["scored"], progress["outcome"] = succeeded, MISS * failed
    return ThesisReward(settings)(states, poses, progress, np.ones(len(states), bool))


def test_the_terms():
    # R_av = cos(π (tanh(1/3) - tanh(1/2)) / tanh 1) = cos(π (0.32151 - 0.46212) / 0.76159)
    assert reward(state())[1][0].tolist() == approx([0.3, 0.09, 0.3, 0.5, 0.8, 0.83646, 2.82646 / 6], abs=1e-5)


@pytest.mark.parametrize(
    ("name", "undiscounted"),
    [
        ("position", (0.3 + 0.09 + 0.3 + 0.5) / 4),
        ("velocity", (0.8 + 0.83646) / 2),
        ("noangvel", (1.0 / 1.2) * (0.8 + 0.1 * 0.117 + 0.2 * 0.5) / 1.1),
        ("complex", (1.0 / 1.2) * (0.8 + 0.2 * 0.83646 + 0.1 * 0.117 + 0.2 * 0.5) / 1.3),
    ],
)
def test_each_form_and_its_discount(name, undiscounted):
    for steps, discount in ((0, 1), (1000, 0.316228), (2000, 0.1)):
        assert reward(state(steps), name)[0] == approx(undiscounted * discount, abs=1e-5)


def test_a_negative_reward_is_not_discounted():
    receding = state(velocity=-state()["velocity"])
    assert reward(receding)[0] == approx(-0.6 / 1.2 * 1.078992 / 1.3, abs=1e-5)


def test_success_failure_and_contact():
    assert reward(state(), succeeded=True)[0] == approx(50 * 0.875 * (0.2 * 0.5 + 0.1 * 0.23))
    assert reward(state(), failed=True)[0] == -10
    assert reward(state(touching=True))[0] == approx(reward(state())[0] - 1)


def test_turning_the_world_or_the_gate_round_changes_nothing():
    random, count = np.random.default_rng(0), 200
    states = np.zeros(count, STATE)
    states["position"], states["velocity"], states["angular_velocity"], origin = random.normal(size=(4, count, 3))
    angles = random.uniform(-1, 1, (2, count, 3)) * (3, 0.2, 0.2)
    states["axes"], axes = (Rotation.from_euler("YXZ", each).as_matrix().mT for each in angles)
    moved, turn = states.copy(), Rotation.from_euler("y", 2.1).as_matrix()
    for name in ("position", "velocity", "angular_velocity", "axes"):
        moved[name] = states[name] @ turn
    paid = reward(states, origin=origin, axes=axes)[0]
    assert reward(moved, origin=origin @ turn, axes=axes @ turn * [[-1], [1], [-1]])[0] == approx(paid)
    assert paid.std() > 0.1
