from pathlib import Path

import gymnasium
import pytest

from envs.pilot import pilot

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
