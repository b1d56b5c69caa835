import csv
import json
import math
import re
import shutil
from pathlib import Path

import imageio_ffmpeg
import yaml
from pytest import approx
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from agents import evaluate, model_file
from agents.settings import TRAIN
from configs import command
from configs.compose import RootConfig
from representations.evaluate import ROOT_CONFIG

OWN_TASK = Path(__file__).parents[2] / "examples/own_task"
HOSTILE = "=1+1 <img src=x> $^$ café"


def table(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def test_the_shipped_policys_evaluation(tmp_path):
    shutil.copy(model_file.SHIPPED["pretrained"], tmp_path / HOSTILE)
    out = tmp_path / "out"
    metrics = evaluate.main(
        evaluate.EVALUATE, [f"model={tmp_path / HOSTILE}", f"out={out}", "episodes=100", "num_envs=30"]
    )
    assert metrics["success"] >= 0.95
    episodes, moments = table(out / "episodes.csv"), table(out / "trajectories.csv")
    assert len(moments) == round(100 * (metrics["mean_length"] + 1))
    assert sum(float(row["reward"] or 0) for row in moments) / 100 == approx(metrics["mean_reward"], abs=1e-2)
    assert all(float(row["depth"]) == approx(max(11 - float(row["y"]), 0), abs=1e-3) for row in moments)
    assert sum(band["episodes"] for band in metrics["success_by_bearing"]) == 100
    assert imageio_ffmpeg.count_frames_and_secs(out / "camera.mp4")[0] == sum(
        int(row["length"]) for row in episodes[:4]
    )
    page = (out / "report.html").read_text("utf-8")
    assert "&lt;img src=x&gt;" in page
    assert page.count('src="') == page.count('src="data:') == 3


def test_overrides_change_the_scene_that_a_model_is_evaluated_in(tmp_path):
    murk = ["water.fog_density=[2,2]", "task.max_steps=600", "episodes=20", "video_episodes=0"]
    assert evaluate.main(evaluate.EVALUATE, ["model=pretrained", f"out={tmp_path}", *murk])["success"] < 0.8


def test_restoring_a_scene_leaves_no_trace_in_other_commands():
    assert evaluate.EVALUATE.compose(["model=pretrained"])["task"]["max_steps"] == 4000
    assert ROOT_CONFIG.compose(["model=pretrained", "task=detection"])["task"] == "detection"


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


def test_evaluation_keeps_the_trained_scene_except_what_is_overridden(trained, tmp_path):
    folder = trained("vision=none", "steps=1", "vehicle.drag=3", "vehicle.mass=30", "water.sun_yaw=[1,2]")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/lake.yaml").write_text("# @package _global_\nwater: {fog_density: [2, 2]}")
    changes = ["+site=lake", "vehicle={mass:20}", "water.sun_yaw.1=5", "--config-dir", str(tmp_path)]
    brief = [f"model={folder}", f"out={tmp_path / 'out'}", "episodes=1", "video_episodes=0"]
    command.run(evaluate.main, evaluate.EVALUATE, "", brief + changes)
    used = yaml.safe_load((tmp_path / "out/config.yaml").read_bytes())
    assert (used["vehicle"]["drag"], used["vehicle"]["mass"], used["task"]["max_steps"]) == (3, 20, 100)
    assert (used["water"]["fog_density"], used["water"]["sun_yaw"]) == ([2, 2], [1, 5])


def test_a_task_of_several_stages_is_reported_by_its_own_props(trained, tmp_path):
    stages = (
        "[{kind:hold,prop:buoy,distance:1,seconds:1,points:30},{kind:hold,prop:buoy,distance:2,seconds:99,points:5}]"
    )
    task = ["task=buoy", f"task.stages={stages}", "task.max_steps=1000"]
    brief = ["model=pilot", f"out={tmp_path}", "episodes=3", "video_episodes=0", "--config-dir", str(OWN_TASK)]
    command.run(evaluate.main, evaluate.EVALUATE, "", task + brief)
    metrics, (*_, last) = json.loads((tmp_path / "metrics.json").read_bytes()), table(tmp_path / "trajectories.csv")
    assert (metrics["stages"], metrics["score"], metrics["evaluation_reward"]) == ([1, 0], 30, None)
    assert [(row["stages"], row["score"]) for row in table(tmp_path / "episodes.csv")] == [("1", "30.0")] * 3
    assert math.hypot(*(float(last[f"buoy_{k}"]) - float(last[k]) for k in "xyz")) == approx(2, abs=0.1)
    assert (last["buoy_in_view"], last["stages"]) == ("1.0", "1.0")
    assert "gate" not in re.sub('src="[^"]*"', "", (tmp_path / "report.html").read_text("utf-8")) + str(last)

    root_config = RootConfig("train", (*TRAIN.folders, str(OWN_TASK)))
    run = trained(*task[:2], "vision=none", root_config=root_config)
    assert json.loads((run / "metrics.json").read_bytes())["stages"] == [0, 0]
    events = EventAccumulator(str(run)).Reload()
    logged = {tag: events.Scalars(tag)[-1].value for tag in events.Tags()["scalars"]}
    assert sum(v for tag, v in logged.items() if tag.startswith("reward_terms/")) == approx(
        logged["episodes/mean_reward"]
    )
    assert {"episodes/stage_2", "evaluation/score"} <= set(logged)


def test_the_shipped_field_policy_passes_smoothly_and_knows_when_it_has(tmp_path):
    metrics = evaluate.main(
        evaluate.EVALUATE, ["model=pretrained-pass", "episodes=20", "video_episodes=0", f"out={tmp_path}"]
    )
    assert min(metrics["success"], metrics["done_in_time"]) >= 0.9
    assert metrics["action_change"] < 0.08
