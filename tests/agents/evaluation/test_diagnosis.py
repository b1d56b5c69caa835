import json

import numpy as np
import pytest

from agents.evaluation.diagnosis import diagnosis
from agents.evaluation.episodes import run_episodes
from agents.evaluation.policies import piloted
from agents.training.env_factory import EnvFactory
from envs.make import env_settings


def diagnosed(action, *overrides):
    settings = env_settings(["task.max_steps=1000", *overrides], task="pass")
    agent = piloted if action is None else lambda observation, info, envs, starts: np.tile(action, (len(envs), 1))
    return diagnosis(run_episodes(EnvFactory(settings, None)(20), agent, 20, 0).episodes, settings, 20, 0)


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ([0, 0, 0, 0], "of its failures time out before the gate comes into view"),
        ([0, 0, 0, 1], "100% of its failures time out after the gate has been in view"),
        ([0, 0, 1, 0], "100% of its failures come to the surface"),
        ([0, 0, -1, 0], "100% of its failures are collisions"),
    ],
)
def test_a_policy_far_below_its_pilot_is_told_how_it_fails(action, words):
    line = diagnosed(action)["diagnosis"]
    assert "far below the pilot's 100%" in line
    assert words in line


def test_a_pilot_that_fails_too_blames_the_description_and_one_that_succeeds_says_nothing():
    assert diagnosed(None) == {}
    line = diagnosed(None, "vehicle.max_force=2")["diagnosis"]
    assert line.startswith("even the pilot")
    assert "too little thrust" in line


def test_a_training_run_ends_with_the_line(trained, capsys):
    line = json.loads((trained("vision=none", "task.max_steps=600") / "metrics.json").read_bytes())["diagnosis"]
    assert f"warning: {line}\n" in capsys.readouterr().out
    assert "far below the pilot's 100%" in line
