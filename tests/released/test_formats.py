"""Runs that commit 8e933b9 wrote, in version 1 of both formats. They must open, whole, in every later one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from pytest import approx

from agents import evaluate, model_file, train
from agents.reports.variants import find_runs, variants_of
from agents.settings import TRAIN, TrainSettings
from configs.output import is_finished
from representations import checkpoint
from representations import train as train_representation

OPTIONS = (
    "vision=none workers=0 num_envs=4 steps=128 task.max_steps=50 policy.memory=4 policy.layers=[8] vehicle.mass=25"
    " precision=float32"
)


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copytree(Path(__file__).parent / "v1", tmp_path / "v1"))


def test_a_policy_acts_as_it_did_in_the_scene_that_it_knew(old):
    controller = model_file.load(old / "agent").controller
    (action,), _ = controller.act(np.zeros((1, 0)), np.arange(10)[None] / 10, controller.initial_state(1), [True])
    assert action == approx([-0.0816343, -0.0090208, -0.0133599, -0.0067977], abs=1e-6)
    scene, saved = evaluate.EVALUATE.compose([f"model={old / 'agent'}"]), (old / "agent/config.yaml").read_bytes()
    assert all(scene[group] == yaml.safe_load(saved)[group] for group in set(evaluate.RESTORED) - {"props", "task"})
    assert scene["task"] == {"name": "reach", "max_steps": 50, "stages": [{"kind": "reach", "prop": "gate"}]}


def test_an_agents_run_resumes(old):
    assert train.main(TRAIN, [f"resume={old / 'agent'}", "steps=256"])["steps"] == 256
    assert model_file.read(old / "agent/last.pt")["training"]["learner"]["updates"] == 16


def test_an_agents_run_compares_as_one_more_seed_of_a_new_one(old):
    train.main(TRAIN, [*OPTIONS.split(), "seed=1", f"out={old / 'new'}"])
    assert [len(variant.runs) for variant in variants_of(find_runs(str(old)))] == [2]


def test_a_sweep_passes_over_an_agents_finished_run(old):
    assert is_finished(str(old / "agent"), TrainSettings.checked(TRAIN.compose(OPTIONS.split())))
    assert not is_finished(str(old / "agent"), TrainSettings.checked(TRAIN.compose([*OPTIONS.split(), "seed=1"])))


def test_a_detector_opens_and_its_run_resumes(old):
    weights = checkpoint.load(old / "detector").state_dict().values()
    assert sum(each.abs().sum().item() for each in weights) == approx(155.47078)
    train_representation.main(train_representation.ROOT_CONFIG, [f"resume={old / 'detector'}", "steps=3"])
    assert json.loads((old / "detector/metrics.json").read_bytes())["steps"] == 3
