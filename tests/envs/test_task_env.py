import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from pytest import approx
from stable_baselines3.common.env_checker import check_env as check_env_for_sb3

import envs  # noqa: F401
from configs.schema import InputError
from envs.batch import rows
from envs.make import env_settings
from envs.pilot import pilot
from envs.tasks.outcomes import NAMES
from envs.tasks.referee import Referee
from sim.twin import Twin

GATE = "AUVNav/Gate-v0"
UP = np.array([0, 0, 1.0, 0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("image_size", [(48, 64), None])
def test_both_checkers_pass(image_size):
    env = gymnasium.make(GATE, image_size=image_size)
    check_env(env.unwrapped, skip_render_check=image_size is None)
    check_env_for_sb3(env)


def test_the_pilot_arrives_as_quickly_as_the_scenes():
    env = gymnasium.make_vec(GATE, 1000, image_size=None, autoreset_mode="Disabled")
    observation, info = env.reset(seed=1)
    lengths = np.zeros(1000)
    for _ in range(60):
        lengths += info["outcome"] == "running"
        observation, _, _, _, info = env.step(pilot(observation, info))
    assert np.mean(info["outcome"] == "success") >= 0.99
    assert np.median(lengths) == approx(27, abs=2)


def test_the_order_of_outcomes():
    twin = Twin(env_settings(), 5, None)
    referee, everyone, gates = Referee(env_settings(), twin.state, twin.poses), np.ones(5, bool), twin.poses[:, 0]
    referee.restart(everyone)
    twin.state["steps"][1:], gates["in_target_zone"][2:], gates["in_miss_zone"][3:] = 4000, True, True
    twin.state["emerged"][4:] = True
    referee.judge(everyone)
    assert NAMES[referee.progress["outcome"]].tolist() == ["running", "timeout", "success", "miss", "emergence"]


@pytest.mark.parametrize(("action", "outcome"), [(np.zeros(4), "timeout"), (UP, "emergence")])
def test_a_time_out_truncates_and_a_failure_terminates(action, outcome):
    env = gymnasium.make(GATE, image_size=None)
    env.reset(seed=0)
    steps = [env.step(action)]
    while not any(steps[-1][2:4]):
        steps.append(env.step(action))
    _, reward, terminated, truncated, info = steps[-1]
    assert (info["outcome"], terminated, truncated) == (outcome, outcome != "timeout", outcome == "timeout")
    assert len(steps) == 400 if truncated else reward == -10
    with pytest.raises(ResetNeeded):
        env.step(action)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_native_batch_equals_gymnasiums_batch_of_single_envs(mode):
    options = {"image_size": (16, 24), "overrides": ["task.max_steps=120"]}
    native = gymnasium.make_vec(GATE, 4, autoreset_mode=mode, **options)
    singles = gymnasium.make_vec(GATE, 4, "sync", {"autoreset_mode": mode}, **options)
    assert data_equivalence(native.reset(seed=3)[0], singles.reset(seed=3)[0], exact=True)
    assert native.observation_space == singles.observation_space
    ends = 0
    for actions in np.random.default_rng(0).uniform(-1, 1, (60, 4, 4)):
        (*ours, info), (*theirs, their_info) = native.step(actions), singles.step(actions)
        assert data_equivalence(tuple(ours), tuple(theirs), exact=True)
        assert ours[0] in native.observation_space
        for key in ("position", "reward_terms", "outcome"):
            assert (info[key] == their_info[key]).all()
        for i in np.flatnonzero(info.get("_final_obs", [])):
            assert data_equivalence(info["final_obs"][i], their_info["final_obs"][i], exact=True)
            assert info["final_info"]["outcome"][i] == their_info["final_info"]["outcome"][i]
        ends += np.sum(ours[2] | ours[3])
    assert ends > 15


def test_a_finished_env_rests_until_its_masked_reset():
    env = gymnasium.make_vec(GATE, 2, image_size=(16, 16), autoreset_mode="Disabled")
    env.reset(seed=0)
    steps = [env.step([UP, -UP * 0.1]) for _ in range(12)]
    assert sum(step[2][0] for step in steps) == 1
    assert steps[-1][1][0] == 0
    assert data_equivalence(rows(steps[-1][0], 0), rows(steps[-2][0], 0), exact=True)
    kept = steps[-1][0]["image"].copy()
    observation, info = env.reset(options={"reset_mask": np.array([True, False])})
    assert info["outcome"].tolist() == ["running", "running"]
    assert (observation["image"] != kept).any((1, 2, 3)).tolist() == [True, False]
    assert (steps[-1][0]["image"] == kept).all()


def test_render_gives_the_latest_frames():
    env = gymnasium.make_vec(GATE, 2, render_mode="rgb_array")
    env.reset(seed=0)
    assert (env.step(np.ones((2, 4)))[0]["image"] == env.render()).all()


def test_actions_are_clipped():
    env = gymnasium.make_vec(GATE, 2, image_size=None)
    env.reset(seed=[4, 4])
    sensors = env.step([[1, -1, 0, 1], [9, -9, 0, 9]])[0]["sensors"]
    assert (sensors[0] == sensors[1]).all()


@pytest.mark.parametrize(
    ("action", "message"), [([0, np.nan, 0, 0], "NaN"), ([np.inf, 0, 0, 0], "infinite"), ([0, 0], "shape")]
)
def test_a_bad_action_is_refused_and_the_episode_goes_on(action, message):
    env = gymnasium.make(GATE, image_size=None).unwrapped
    env.reset(seed=0)
    with pytest.raises(InputError, match=message):
        env.step(action)
    assert np.isfinite(env.step(np.zeros(4))[0]["sensors"]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_envs": 0}, "num_envs=0"),
        ({"num_envs": 10**9}, "65536"),
        ({"image_size": (10**5, 96)}, "4096"),
        ({"num_envs": 4096, "image_size": (1024, 1024)}, "2 GiB"),
        ({"reward": "nice"}, "choose from complex"),
        ({"colour": "red"}, "unknown option 'colour'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make_vec(GATE, **options)
