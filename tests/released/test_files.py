"""A run, a data set and task files as commit 4cfb121 wrote them, and the policy that it shipped."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from agents import evaluate, model_file, train
from agents.settings import TRAIN, TrainSettings
from configs.compose import RootConfig
from representations.datasets.folder import read_folder

RELEASED = Path(__file__).parent / "4cfb121"
PASS = "# @package _global_\ndefaults:\n  - override /scene: open\n  - override /reward: pass\ntask:\n  name: pass\n  "


def test_a_run_on_a_teams_own_vehicle_scores_as_it_did_without_its_config_folder(tmp_path):
    options = [f"model={RELEASED / 'field'}", f"out={tmp_path}", "episodes=4", "video_episodes=0"]
    metrics = evaluate.main(evaluate.EVALUATE, options)
    assert (metrics["mean_reward"], metrics["mean_length"]) == (approx(-2.30693686989033, abs=1e-4), 20)


def test_that_run_resumes(tmp_path):
    run = shutil.copytree(RELEASED / "field", tmp_path / "field")
    assert train.main(TRAIN, [f"resume={run}", "steps=512"])["steps"] == 512
    settings = model_file.load(run).settings
    assert (settings.vehicle.mass, settings.camera.field_of_view, settings.gate.opening.y) == (28, 64, (0.5, 2))


@pytest.mark.parametrize(
    ("change", "steps"),
    [("task=pass", 5), ("task=reach", 5), ("scene=open", 5), ("scene=transdec", 5), ("scene.decision_steps=2", 2)],
)
def test_evaluation_keeps_its_decision_steps(change, steps):
    assert evaluate.EVALUATE.compose([f"model={RELEASED / 'field'}", change])["scene"]["decision_steps"] == steps


@pytest.mark.parametrize(("kind", "text"), [("pass", PASS), ("reach", "name: reach\n")])
def test_a_task_file_with_no_stages_is_one_at_the_gate(tmp_path, kind, text):
    (tmp_path / "task").mkdir()
    (tmp_path / "task/mine.yaml").write_text(f"{text}max_steps: 900\n")
    settings = TrainSettings.checked(RootConfig("train", (*TRAIN.folders, str(tmp_path))).compose(["task=mine"]))
    ours = TrainSettings.checked(TRAIN.compose([f"task={kind}", "task.max_steps=900"]))
    assert (settings.task.stages, settings.task.max_steps) == (ours.task.stages, 900)
    assert (settings.scene, settings.reward) == (ours.scene, ours.reward)


def test_a_data_set_reads_whole():
    splits = read_folder(RELEASED / "data").splits
    labels = [frame.labels for name in ("train", "val") for frame in splits[name].frames()]
    assert [each.classes.tolist() for each in labels] == [[0], [], [0, 2], [], [0], [0]]
    assert [each.boxes.sum() for each in labels] == approx([1.5958, 0, 1.63, 0, 1.1585, 1.8049], abs=1e-4)
    assert [len(list(clip.frames)) for clip in splits["train"].clips()] == [2]


def test_the_shipped_policy_acts_as_it_did():
    controller, random = model_file.load("pretrained").controller, np.random.default_rng(0)
    state = controller.initial_state(1)
    for k in range(3):
        frames = random.integers(256, size=(1, 96, 96, 3), dtype=np.uint8)
        sensors = random.normal(size=(1, 10)) * [9, 1, 1, 1, 1, 1, 20, 100, 20, 1]
        (action,), state = controller.act(frames, sensors, state, [k == 0])
    assert action == approx([-0.44923535, -0.00546265, 0.402321, -0.83368486], abs=1e-4)
