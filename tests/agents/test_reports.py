import csv
import json
import runpy
import shutil
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from pytest import approx

from agents import compare, evaluate, export, model_file
from agents.episodes import Episode, run_episodes, summary, wilson
from agents.reports.flights import MOMENT, Flight
from agents.wiring import EnvFactory
from configs.schema import InputError
from envs.make import env_settings
from envs.pilot import pilot

HOSTILE = "=1+1 <img src=x> $^$ café"


def table(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def test_short_episodes_are_not_over_counted():
    def agent(observation, info, envs, starts):  # env 0 surfaces at once, env 1 idles
        return np.outer(envs == 0, [0, 0, 1, 0])

    results = run_episodes(EnvFactory(env_settings(["task.max_steps=500"]), None)(2), agent, 7, seed=0)
    metrics = results.metrics()
    assert (metrics["emergence"], metrics["timeout"], metrics["episodes"]) == (4 / 7, 3 / 7, 7)


def test_the_metrics_by_hand():
    episodes = [Episode(0, 0, "success", 10, 1, 20, True), Episode(1, 0, "timeout", 2, 3, 400, False)]
    metrics = summary(episodes)
    assert [metrics[key] for key in ("success", "timeout", "collision", "mean_reward", "mean_length")] == [
        0.5,
        0.5,
        0.5,
        6,
        210,
    ]
    assert wilson(81, 263) == approx((0.2553, 0.3662), abs=1e-4)  # Newcombe (1998), table II
    assert wilson(0, 20) == approx((0, 0.1611), abs=1e-4)


def test_a_flights_measures_by_hand():
    moments = np.zeros(4, MOMENT)
    moments["position"], moments["gate_position"] = [(0, 0, 0), (3, 0, 0), (3, 0, 2), (3, 0, 4)], (5, 0, 5)
    moments["action"][:, 0], moments["gate_in_view"][2:], moments["attitude"][:, 1] = (1, -1, -1, np.nan), 1, -170
    moments["current"] = 0.3, 0, -0.4
    measures = Flight(Episode(0, 0, "success", 0, 0, 3, False), moments, 0.2).measures()
    expected = {"seconds": 0.6, "path_efficiency": 5 / 7, "action_change": 2 / 8, "seconds_to_sighting": 0.4}
    assert measures == approx({**expected, "start_bearing": 145, "fog_density": 0, "current": 0.5})


def test_the_shipped_policys_evaluation(tmp_path):
    shutil.copy(model_file.PRETRAINED, tmp_path / HOSTILE)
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


def test_comparing_runs(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = trained("vision=none")
    for name, seed, vision, success in (
        ("a", 0, "none", 0.5),
        ("b", 1, "none", 0.6),
        ("c", 2, "none", 0.7),
        (HOSTILE, 0, HOSTILE, 1),
    ):
        folder = Path(shutil.copytree(source, name))
        config = (source / "config.yaml").read_text().replace("seed: 0", f"seed: {seed}")
        (folder / "config.yaml").write_text(config.replace("name: none", f"name: '{vision}'"), "utf-8")
        (folder / "metrics.json").write_text(
            json.dumps(json.loads((source / "metrics.json").read_text()) | {"success": success})
        )
    compare.main(compare.COMPARE, ["runs=*", "out=out"])
    alone, three = table(Path("out/results.csv"))
    half = 4.302653 * 0.1 / np.sqrt(3)
    assert [float(three[key]) for key in ("success", "success_low", "success_high")] == approx(
        [0.6, 0.6 - half, 0.6 + half], abs=1e-5
    )
    assert (alone["variant"], alone["success_low"]) == (f"'{HOSTILE}", "")
    assert table(Path("out/runs.csv"))[0]["run"] == f"'{HOSTILE}"
    assert "<img src=x>" not in Path("out/report.html").read_text("utf-8")
    with pytest.raises(InputError, match="no finished run"):
        compare.main(compare.COMPARE, ["runs=nothing/*"])


@pytest.mark.parametrize("vision", ["bbox", "basic", "conv", "rdir"])
def test_the_exported_controller_acts_as_the_model_does(trained, tmp_path, vision):
    model, source = model_file.load(trained(f"vision={vision}", "steps=1")), tmp_path / "lively.pt"
    model.controller.network.actor.linear.weight.data.normal_(0, 0.3)  # a new policy barely reacts to anything
    model_file.save(model, source)
    graph = export.main(export.EXPORT, [f"model={source}", f"out={tmp_path}"])
    autopilot = runpy.run_path(str(Path(__file__).parents[2] / "examples/run_controller.py"))["Autopilot"](str(graph))
    controller = model_file.load(source).controller
    env, state = EnvFactory(env_settings(), controller.image_size)(1), controller.initial_state(1)
    (observation, info), reset, resets, flown = env.reset(seed=0), np.ones(1, bool), 0, []
    for _ in range(200):
        actions, state = controller.act(observation["image"], observation["sensors"], state, reset)
        assert autopilot.act(observation["image"][0], observation["sensors"][0], reset[0]) == approx(
            actions[0], abs=2e-4
        )
        observation, _, reset, _, info = env.step(pilot(observation, info))
        resets, flown = resets + reset[0], [*flown, actions]
    assert resets > 1
    assert np.std(flown, 0).max() > 0.01
