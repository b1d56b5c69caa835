import json

import numpy as np
import pytest
import torch

from agents import train
from agents.learners.ppo import PpoLearner
from agents.settings import TRAIN, TrainSettings
from configs import command


@pytest.mark.parametrize("path", ["a b/café (1)", "x=1,y", "007", "${oc.env:HOME}", "it's\\", "[a]*"])
def test_a_path_arrives_as_typed(path):
    assert TRAIN.compose([f"out={path}"])["out"] == path


def test_a_sweep_gives_each_job_a_folder():
    assert list(command.sweep(["seed=range(2)", "policy.layers=[8,8],[4]", "steps=5", "out=o"])) == [
        [f"seed={seed}", f"policy.layers={layers}", "steps=5", f"out=o/seed-{seed}_policy.layers-{name}"]
        for seed in (0, 1)
        for layers, name in (("[8,8]", "8-8"), ("[4]", "4"))
    ]


@pytest.mark.parametrize("vision", TRAIN.groups()["vision"])
def test_every_vision_option_composes(vision):
    assert TrainSettings.checked(TRAIN.compose([f"vision={vision}"])).vision.name == vision


def test_a_sweep_takes_option_names_and_lists_of_paths_as_typed():
    jobs = command.sweep(["vehicle=007,1e3", "runs=[a,b]"], groups=["vehicle"])
    assert list(jobs) == [["vehicle=007", "runs=[a,b]"], ["vehicle=1e3", "runs=[a,b]"]]


@pytest.mark.parametrize(
    ("allocate", "words"),
    [(lambda: np.empty(2**60, np.uint8), "Unable to allocate"), (lambda: torch.empty(2**58), "can't allocate")],
)
def test_running_out_of_memory_is_one_line(capsys, allocate, words):
    with pytest.raises(SystemExit, match="2"):
        command.run(lambda *_: allocate(), TRAIN, "", [])
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: out of memory") and words in line


def test_a_stopped_sweep_resumes_its_unfinished_job_and_goes_on(tmp_path, monkeypatch, capsys):
    sweep = ["-m", "vision=none", "workers=0", "num_envs=2", "steps=128", "task.max_steps=20", "seed=0,1,2"]
    update, calls = PpoLearner.update, []

    def interrupted(learner, rate):
        calls.append(rate)
        if len(calls) == 7:  # of four in each job
            raise KeyboardInterrupt
        return update(learner, rate)

    monkeypatch.setattr(PpoLearner, "update", interrupted)
    with pytest.raises(SystemExit, match="130"):
        command.run(train.main, TRAIN, "", [*sweep, f"out={tmp_path}"], TrainSettings)
    for finished in (1, 3):
        capsys.readouterr()
        command.run(train.main, TRAIN, "", [*sweep, f"out={tmp_path}", "device=cpu"], TrainSettings)
        assert capsys.readouterr().out.count("already finished") == finished
    assert len(calls) == 3 * 4 + 1  # no update was made twice
    assert [json.loads(path.read_bytes())["steps"] for path in tmp_path.glob("*/metrics.json")] == [128] * 3
