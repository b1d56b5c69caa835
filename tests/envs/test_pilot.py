from pathlib import Path

import gymnasium
import numpy as np
import pytest

from envs.pilot import in_hull, nose_of, pilot
from sim.kernel import named
from sim.physics.handling import HANDLING

OWN_TASK = Path(__file__).parents[2] / "examples/own_task"
DIVIDER = "gate.plates=[{x:[1.53,1.59],y:[0,1.52],front:[1,0,0]}]"
HALVES = "gate.openings={left:{x:[0,1.53],y:[0,1.52]},right:{x:[1.59,3.12],y:[0,1.52]}}"


@pytest.mark.parametrize(
    ("options", "least"),
    [
        ({"task": "buoy", "config_dir": OWN_TASK}, 0.95),
        ({"task": "buoy", "config_dir": OWN_TASK, "vehicle": "bluerov2"}, 0.95),
        ({"task": "pass", "vehicle": "bluerov2", "overrides": [DIVIDER]}, 0.98),
        ({"task": "pass", "vehicle": "bluerov2", "overrides": [DIVIDER, HALVES, "task.stages.0.opening=left"]}, 0.98),
    ],
)
def test_it_flies_a_task_that_it_knows_only_by_its_description(options, least):
    env = gymnasium.make_vec("AUVNav/Gate-v0", 200, image_size=None, autoreset_mode="Disabled", **options)
    observation, info = env.reset(seed=0)
    while "running" in info["outcome"]:
        observation, *_, info = env.step(pilot(observation, info))
    assert (info["outcome"] == "success").mean() >= least


def test_a_hull_with_no_pitch_thrusters_keeps_its_speed_through_the_water_against_a_current():
    options = {"vehicle": "turtle", "config_dir": OWN_TASK.with_name("own_vehicle"), "image_size": None}
    overrides = ["vehicle.centre_of_buoyancy=[0,0.02,0]", "vehicle.current=[0.3,0.3]"]
    env = gymnasium.make_vec("AUVNav/Gate-v0", 200, task="pass", overrides=overrides, **options)
    observation, info = env.reset(seed=0)
    steady, speeds = named(info["handling"], HANDLING)["steady_speed"], []
    for _ in range(40):
        observation, *_, info = env.step(pilot(observation, info))
        speeds.append(in_hull(info["velocity"] - info["current"], nose_of(info))[:, 2] / steady)
    assert 0.8 < np.quantile(speeds, 0.95) < 1.15
