"""The env in the hands of Gymnasium's wrappers and of Stable-Baselines3."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from stable_baselines3.common.env_util import make_vec_env

from configs.schema import InputError

GATE = "envs:AUVNav/Gate-v0"


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_speaks_torch_and_its_outcomes_stay_strings(mode):
    env = gymnasium.make_vec(GATE, 2, image_size=(8, 8), autoreset_mode=mode, max_episode_steps=1)
    env = wrappers.vector.NumpyToTorch(env)
    observation, info = env.reset(seed=0)
    assert (observation["image"].dtype, info["outcome"].tolist()) == (torch.uint8, ["running"] * 2)
    *_, truncated, info = env.step(torch.zeros(2, 4))
    assert truncated.all() and (info.get("final_info", info)["outcome"] == "timeout").all()
    if mode == "SameStep":
        assert isinstance(info["final_obs"][1]["sensors"], torch.Tensor)


def test_a_single_env_speaks_torch():
    env = wrappers.NumpyToTorch(gymnasium.make(GATE, image_size=None))
    env.reset(seed=0)
    assert env.step(torch.zeros(4))[4]["outcome"] == "running"


def test_a_batchs_time_limit_is_gymnasiums_own():
    ours, theirs = (
        gymnasium.make_vec(GATE, 2, way, image_size=None, max_episode_steps=3) for way in ("vector_entry_point", "sync")
    )
    results = []
    for env in (ours, theirs):
        env.reset(seed=0)
        steps = [env.step(np.zeros((2, 4), np.float32)) for _ in range(8)]
        results.append([[step[part] for step in steps] for part in (1, 2, 3)])
    np.testing.assert_allclose(*results)
    assert [each[0] for each in results[0][2]] == [False, False, True, False] * 2
    with pytest.raises(InputError, match="max_episode_steps=0"):
        gymnasium.make_vec(GATE, max_episode_steps=0)


def test_an_env_that_was_cut_short_rests():
    env = gymnasium.make_vec(GATE, 2, image_size=None, autoreset_mode="Disabled", max_episode_steps=1)
    env.reset(seed=0)
    env.step(np.zeros((2, 4)))
    assert env.reset(options={"reset_mask": np.array([True, False])})[1]["outcome"].tolist() == ["running", "timeout"]
    _, rewards, _, truncated, info = env.step(np.zeros((2, 4)))
    assert (truncated.tolist(), rewards[1], info["outcome"].tolist()) == ([True, False], 0, ["timeout"] * 2)


def test_sb3_makes_envs_with_no_camera():
    env = make_vec_env(GATE, 2, env_kwargs={"image_size": None})
    assert env.reset()["sensors"].shape == (2, 10)
    with pytest.raises(InputError, match="image_size=None"):
        env.render()
