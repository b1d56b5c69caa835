"""Training and evaluating on the field task."""

import json

import pytest
import yaml

from agents import evaluate
from agents.settings import TRAIN
from configs import command
from configs.compose import Primary
from representations.evaluate import PRIMARY


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ("", "pretrained"),
        ("vision=rdir", "pretrained-rdir"),
        ("task=pass vision=bbox", "pretrained-field"),
        ("water=ocean vision=rdir", "pretrained-field-rdir"),
        ("water=lake", "pretrained-field"),
        ("water=ocean vision.weights=pretrained", "pretrained"),
    ],
)
def test_the_shipped_network_suits_the_water_and_the_task(tmp_path, options, weights):
    (tmp_path / "water").mkdir()
    (tmp_path / "water/lake.yaml").write_text("defaults: [ocean, _self_]\nfog_density: [0.2, 0.4]")
    primary = Primary("train", (*TRAIN.folders, str(tmp_path)))
    assert primary.compose(options.split())["vision"]["weights"] == weights


def test_restoring_a_scene_leaves_no_trace_in_other_commands():
    assert evaluate.EVALUATE.compose(["model=pretrained"])["task"] == {"max_steps": 4000}
    assert PRIMARY.compose(["model=pretrained", "task=detection"])["task"] == "detection"


def test_a_sweep_of_evaluations_changes_what_only_the_trained_vehicle_has(trained, tmp_path, capsys):
    folder = trained("task=pass", "vehicle=bluerov2", "water=ocean", "steps=1", "vehicle.mass=14")
    options = ["-m", f"model={folder}", f"out={tmp_path}", "episodes=2", "video_episodes=0"]
    for _ in range(2):
        sweep = [*options, "vehicle.current=[0.1,0.1],[0.4,0.4]"]
        command.run(evaluate.main, evaluate.EVALUATE, "", sweep, evaluate.EvaluateSettings)
    assert capsys.readouterr().out.count("already finished") == 2
    for out, current in zip(sorted(tmp_path.iterdir()), (0.1, 0.4), strict=True):
        used = yaml.safe_load((out / "config.yaml").read_bytes())
        assert (used["task"]["name"], used["reward"]["name"], used["vehicle"]["mass"]) == ("pass", "pass", 14)
        (band,) = json.loads((out / "metrics.json").read_bytes())["success_by_current"]
        assert (band["from"], band["episodes"]) == (current, 2)
