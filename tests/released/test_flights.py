"""Seeded flights and stills, against those that commit 4cfb121 gave."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import envs  # noqa: F401
from representations.datasets.settings import DataSettings
from representations.datasets.sources import generate
from representations.generate import ROOT_CONFIG

RECORDED = np.load(Path(__file__).parent / "4cfb121/flights.npz")
OWN = Path(__file__).parents[2] / "examples/own_vehicle"
# What the released version did not have. Its mixer saturated otherwise, so the thrusters are not driven that hard.
FREE_CHANGES = ["reward.passage.action_change=0"]
FAULTLESS = [
    *FREE_CHANGES,
    "vehicle.factors.drag=[0.5,1.5]",
    "vehicle.dead_band=[0,0]",
    "vehicle.attitude_error=0",
    "vehicle.camera_faults={latency:[0,0],dropout:[0,0],rotation:[0,0,0],field_of_view:0}",
]
OWN_VEHICLE = {"vehicle": "turtle", "camera": "bow", "gate": "hoop", "config_dir": OWN}
CASES = {
    "complex": {},
    "position": {"reward": "position"},
    "velocity": {"reward": "velocity"},
    "noangvel": {"reward": "noangvel"},
    "pass": {"task": "pass", "overrides": FREE_CHANGES},
    "field": {"task": "pass", "vehicle": "bluerov2", "water": "ocean", "overrides": FAULTLESS},
    "own": {"task": "pass", **OWN_VEHICLE, "overrides": FAULTLESS},
}
STRIDE = 12  # decisions between the recorded states, and a quarter of those between the recorded frames
KEYS = "position", "velocity", "gate_position", "gate_rotation", "gate_box", "collided"


def assert_same_frames(frames, recorded):
    """Another processor rounds a few edges the other way."""
    difference = np.abs(frames.astype(int) - recorded)
    assert difference.mean() < 0.02
    assert (difference > 2).mean() < 2e-4


@pytest.mark.parametrize("case", CASES)
def test_the_same_actions_give_the_same_flights_rewards_and_frames(case):
    old = {key.partition(".")[2]: values for key, values in RECORDED.items() if key.startswith(f"{case}.")}
    env = gymnasium.make_vec("AUVNav/Gate-v0", 8, image_size=(24, 32) if "image" in old else None, **CASES[case])
    env.reset(seed=5)
    for decision, actions in enumerate(old["actions"]):
        observation, rewards, terminated, _, info = env.step(actions)
        assert_array_equal(info["outcome"], old["outcome"][decision])
        assert_array_equal(terminated, old["terminated"][decision])
        assert_allclose(rewards, old["rewards"][decision], atol=1e-4)
        if decision % STRIDE == 0:
            assert_allclose(observation["sensors"], old["sensors"][decision // STRIDE], atol=1e-3)
            for key in KEYS[: None if "image" in old else 4]:
                assert_allclose(info[key], old[key][decision // STRIDE], atol=1e-4, err_msg=key)
        if decision % (4 * STRIDE) == 0 and "image" in old:
            assert_same_frames(observation["image"], old["image"][decision // (4 * STRIDE)])


@pytest.mark.parametrize(("name", "count", "stride"), [("robosub", 16, 1), ("field", 80, 8)])
def test_the_same_seed_gives_the_same_stills_and_labels(name, count, stride):
    sizes = f"dataset.train={count}", "dataset.flight_share=0", "dataset.image_size=[48,48]"
    data = generate(DataSettings.checked(ROOT_CONFIG.compose([f"dataset={name}", *sizes])))
    images, labels = zip(*list(data.splits["train"].frames())[::stride], strict=True)
    assert data.classes == ("gate", "path", "dice", "roulette", "dispenser", "slots")
    assert_array_equal(np.concatenate([each.classes for each in labels]), RECORDED[f"{name}.classes"])
    assert_allclose(np.concatenate([each.boxes for each in labels]), RECORDED[f"{name}.boxes"], atol=1e-4)
    assert_same_frames(np.array(images), RECORDED[f"{name}.stills"])
