"""`task=pass`: its starts, its outcomes and its reward."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.spatial.transform import Rotation

from configs.schema import InputError
from envs.make import env_settings
from envs.pilot import pilot
from envs.tasks.progress_reward import ProgressReward
from envs.tasks.referee import Referee
from sim.twin import Twin

OWN = Path(__file__).parents[3] / "examples/own_vehicle"


def make(count, **options):
    return gymnasium.make_vec(
        "AUVNav/Gate-v0", count, image_size=None, autoreset_mode="Disabled", task="pass", **options
    )


def test_the_starts_cover_their_ranges_and_the_compass_tells_nothing():
    env = make(4000, vehicle="bluerov2")
    observation, info = env.reset(seed=0)
    x, y, z = (info["position"] - info["gate_position"]).T
    heading, gate_yaw = observation["sensors"][:, 7], info["gate_rotation"][:, 1]
    azimuth = np.degrees(np.arctan2(x, z))
    for drawn, (low, high) in [
        (np.hypot(x, z), (4, 10)),
        (11 - y - info["gate_position"][:, 1], (0.5, 2.5)),
        ((azimuth - gate_yaw + 90) % 180 - 90, (-60, 60)),
        *((angle % 360, (0, 360)) for angle in (heading, gate_yaw, azimuth, azimuth - heading, gate_yaw - heading)),
    ]:
        assert low <= drawn.min() < drawn.max() <= high
        assert stats.kstest(drawn, "uniform", (low, high - low)).pvalue > 0.001
    assert (np.cos(np.radians(azimuth - gate_yaw)) > 0).mean() == approx(0.5, abs=0.03)


def flown_straight(x, y, side, yaw=0):
    """The box, 0.30 wide, 0.12 high and 0.24 long, along the normal through (x, y) of the gate's own frame."""
    env = make(1)
    env.reset(seed=0)
    state, gate = env.backend.state, env.backend.poses[:, 0]
    gate["origin"], gate["axes"], state["position"] = (0, 8.5, 0), np.eye(3), (x, 8.5 + y, side)
    state["axes"] = Rotation.from_euler("y", yaw, degrees=True).as_matrix().T
    right, _, forward = state["axes"][0] @ [0, 0, -0.1 * side]
    while True:
        _, reward, terminated, _, info = env.step([[forward, right, 0, 0]])
        if terminated[0]:
            return info["outcome"][0], info["collided"][0], reward[0], -side * info["position"][0, 2]


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize(
    ("x", "y", "yaw", "outcome", "touched"),
    [
        (1.0, 0.8, 0, "success", False),
        (0.20, 0.8, 0, "success", False),  # 11 mm clear of the post
        (0.18, 0.8, 0, "miss", True),
        (0.18, 0.8, 90, "success", False),  # sideways it is narrower
        (1.5, 1.15, 0, "success", False),  # 9 mm below the middle plate
        (1.5, 1.17, 0, "miss", True),
        (1.0, 0.07, 0, "success", False),
        (1.0, 0.05, 0, "miss", False),  # its keel is below the posts' feet
        (1.0, 1.8, 0, "miss", False),
        (-0.5, 0.8, 0, "miss", False),
        (9.0, 0.8, 45, "miss", False),
    ],
)
def test_only_the_whole_hull_through_the_opening_untouched_is_a_success(side, x, y, yaw, outcome, touched):
    result, collided, reward, past = flown_straight(x, y, side, yaw)
    assert (result, collided, reward) == (outcome, touched, 10 if outcome == "success" else -10)
    if outcome == "success":  # it ends within a decision of when its stern clears the pipes
        assert 0 < past - (0.15 if yaw else 0.12) - 0.039 < 0.025


def test_touching_the_floor_is_a_miss():
    env = make(8)
    _, info = env.reset(seed=0)
    for _ in range(30):
        *_, info = env.step(np.tile([0, 0, -1.0, 0], (8, 1)))
    assert set(info["outcome"]) == {"miss"}
    assert info["collided"].all()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"vehicle": "bluerov2"},
        {"vehicle": "bluerov2", "overrides": ["vehicle.lag=[0,0]"]},
        {"vehicle": "turtle", "camera": "bow", "gate": "hoop", "config_dir": OWN},
    ],
)
def test_the_pilot_passes(options):
    env = make(200, **options)
    observation, info = env.reset(seed=0)
    while "running" in info["outcome"]:
        observation, *_, info = env.step(pilot(observation, info))
    assert (info["outcome"] == "success").mean() >= 0.97


def test_an_episode_depends_on_its_seed_alone():
    batch, single = make(5, vehicle="bluerov2"), make(1, vehicle="bluerov2")
    single.reset(seed=0)
    single.step(np.ones((1, 4)))
    batch.reset(seed=10), single.reset(seed=13)
    for action in np.random.default_rng(0).uniform(-1, 1, (8, 4)):
        many, one = batch.step(np.tile(action, (5, 1)))[0], single.step([action])[0]
        assert (many["sensors"][3] == one["sensors"][0]).all()


def rewards(positions, velocity, yaw):
    settings, everyone = env_settings(task="pass"), np.ones(len(positions), bool)
    twin = Twin(settings, len(positions), None)
    states, gates, referee = twin.state, twin.poses[:, 0], Referee(settings, twin.state, twin.poses)
    referee.restart(everyone)
    gates["origin"], gates["axes"], gates["side"] = np.negative(settings.gate.target), np.eye(3), -1
    states["position"], states["velocity"] = positions, velocity
    states["axes"] = Rotation.from_euler("y", yaw, degrees=True).as_matrix().T
    referee.judge(everyone)
    return ProgressReward(settings)(states, twin.poses, referee.progress, everyone)[0]


def test_the_reward_by_hand():
    # The goal is at (0, -0.2, 1): 3 m to the left, 4 m ahead and 0.15 m up. The nose points 60° to the right of it.
    (reward,) = rewards([(3, -0.35, -3)], (-0.5, 0.1, 0.25), 60 - np.degrees(np.arctan(3 / 4)))
    closing, levelling, lining_up = (1.5 + 1) / 5, 0.1 * 0.15 / 0.25, (2 - 0.75) / 25
    assert reward == approx((closing + 2 * levelling + 6 * lining_up) * 0.2 - 0.1 * 0.5 - 0.02)


def test_no_round_trip_pays():
    random, turns = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 4000, endpoint=False)[:, None]
    for centre, a, b in random.uniform(-2, 2, (10, 3, 3)):
        positions = centre - [0, 0, 5] + a * np.cos(turns) + b * np.sin(turns)
        progress = rewards(positions, b * np.cos(turns) - a * np.sin(turns), 0) - rewards(positions, 0, 0)
        assert progress.mean() == approx(0, abs=1e-3)
        assert progress.std() > 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backend": "unity"}, "needs backend=twin"),
        ({"overrides": ["vehicle.size=[1,1.7,1]"]}, "vehicle.size does not fit"),
        ({"overrides": ["gate.target=[5,1,0]"]}, "gate.target must lie within"),
        ({"overrides": ["scene.approach.off_axis=90"]}, "scene.approach.off_axis=90"),
        ({"overrides": ["scene.approach.depth=[4,5]"]}, "scene.approach.depth"),
        ({"overrides": ["gate.pipes.2.end=[0,160,0]"]}, "gate.pipes .* stand higher"),
        ({"overrides": ["camera.position=[0,5,35]"]}, "camera.position"),
        ({"overrides": ["camera.near=100"]}, "camera.near"),
        ({"vehicle": "bluerov2", "overrides": ["scene.physics_step=0.05"]}, "scene.physics_step"),
    ],
)
def test_an_impossible_task_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        make(1, **options)
