import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.env_util import make_vec_env

from agents.sb3 import Sb3VecEnv
from configs.schema import InputError

GATE = "envs:AUVNav/Gate-v0"


def test_the_example_in_the_docs_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs/other-libraries.md").read_text("utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["model"].num_timesteps > 0
    assert names["model"].ep_success_buffer
    assert (tmp_path / "ppo_gate.zip").exists()


def test_a_batch_gives_what_sb3s_own_list_of_envs_gives():
    options = {"image_size": (8, 8), "overrides": ["task.max_steps=300"]}
    ours = Sb3VecEnv(gymnasium.make_vec(GATE, 2, autoreset_mode="SameStep", **options))
    theirs, ends = make_vec_env(GATE, 2, env_kwargs=options), set()
    for env in (ours, theirs):
        env.seed(3)
        env.reset()
    for _ in range(40):
        here, there = (env.step(np.array([[0, 0, 1, 0], [0, 0, -0.1, 0]], np.float32)) for env in (ours, theirs))
        np.testing.assert_equal(here[:3], (dict(there[0]), *there[1:3]))
        for i in np.flatnonzero(here[2]):
            for key in ("terminal_observation", "TimeLimit.truncated", "outcome"):
                np.testing.assert_equal(here[3][i][key], there[3][i][key])
            ends.add(here[3][i]["outcome"])
    assert ends == {"emergence", "timeout"}


def test_the_other_kind_of_autoreset_is_refused():
    with pytest.raises(InputError, match="SameStep"):
        Sb3VecEnv(gymnasium.make_vec(GATE, 2))
