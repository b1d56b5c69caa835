from pathlib import Path

import numpy as np
import pytest

from agents import evaluate
from agents.evaluation.episodes import run_episodes
from agents.evaluation.servo import Servo
from agents.training.env_factory import EnvFactory
from configs.compose import RootConfig
from configs.schema import InputError
from envs.make import env_settings

OWN_TASK = Path(__file__).parents[3] / "examples/own_task"


@pytest.mark.parametrize(
    ("options", "least"),
    [({"task": "pass", "vehicle": "bluerov2"}, 0.75), ({"task": "buoy", "config_dir": OWN_TASK}, 0.75)],
)
def test_it_flies_on_a_box_and_the_sensors_alone(options, least):
    settings = env_settings(**options)
    servo = Servo(settings, (96, 96), 100)

    def agent(observation, info, envs, starts):
        box = np.c_[info["goal_box"][:, 2] > 0, info["goal_box"]]
        return servo({"sensors": observation["sensors"], "box": box}, {}, envs, starts)

    assert run_episodes(EnvFactory(settings, None)(100), agent, 200, 0).metrics()["success"] >= least


def test_it_reaches_the_gate_through_the_shipped_detector(tmp_path):
    options = ["model=servo", f"out={tmp_path}", "episodes=20", "video_episodes=0"]
    assert evaluate.main(evaluate.EVALUATE, options)["success"] >= 0.85


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("task=buoy", "no class named buoy.* servo.weights="),
        ("task=pass task.stages=[{kind:pass,prop:gate},{kind:pass,prop:gate}]", "the servo flies one stage"),
    ],
)
def test_a_task_that_it_cannot_fly_is_refused(options, message, tmp_path):
    root_config = RootConfig("evaluate", (*evaluate.FOLDERS, str(OWN_TASK)))
    with pytest.raises(InputError, match=message):
        evaluate.main(root_config, ["model=servo", f"out={tmp_path}", *options.split()])
