import csv

import numpy as np
import pytest
from pytest import approx

from agents import evaluate, simulate
from agents.simulation.scoring import seed_of
from agents.simulation.vehicle import SimulatedVehicle
from configs.schema import InputError
from envs.make import build
from tests.agents.vehicle.rig import PATIENT, Rig, controller

FLY = f"fly={list(PATIENT)}"


def first_row(folder):
    with (folder / "trajectories.csv").open() as file:
        return next(csv.DictReader(file))


def test_it_scores_the_shipped_policy_on_an_evaluations_own_episodes(tmp_path):
    common = "model=pretrained-pass", "episodes=1", "task.max_steps=50", "seed=3"
    metrics = simulate.main(simulate.SIMULATE, [*common, "picture=[240,240]", FLY, f"out={tmp_path / 'sockets'}"])
    expected = evaluate.main(evaluate.EVALUATE, [*common, "video_episodes=0", f"out={tmp_path / 'direct'}"])
    assert (metrics["timeout"], metrics["mean_length"], metrics["stops"]) == (1, 5, {"disarmed": 1})
    assert expected.keys() - metrics.keys() <= {"done_in_time", "done_early", "diagnosis"}
    ours, theirs = first_row(tmp_path / "sockets"), first_row(tmp_path / "direct")
    assert all(ours[name] == theirs[name] for name in ("x", "y", "z", "yaw", "gate_x", "fog_density", "current_x"))
    assert float(first_row(tmp_path / "sockets/flights/0000")["confidence"]) >= 0  # the export has its detector
    assert "data:video/mp4" in (tmp_path / "sockets/report.html").read_text()


def test_a_pass_is_a_success(tmp_path):
    """The controller only drives ahead, so the seed is one that starts it facing a wide opening."""
    close = "scene.approach={distance:[0.7,0.7],off_axis:0,depth:[2.4,2.4],tilt:0}", "vehicle.current=[0,0]"
    world = ["scene.gate.shift=[[0,0],[0,0],[0,0]]", *close, "parameters.JS_GAIN_DEFAULT=1", "picture=[120,160]"]
    settings = Rig(*world).settings
    seeds = [seed_of(settings.model_copy(update={"seed": seed}), 0) for seed in range(200)]
    (env := build(settings, len(seeds), None)).reset(seed=seeds)
    outcomes = [env.step(np.tile([0.8, 0, 0, 0], (len(seeds), 1)))[4] for _ in range(12)][-1]["outcome"]
    model = controller(tmp_path / "c.onnx", (0.8, 0, 0, 0), done_after=14)
    options = [f"model={model}", "episodes=1", f"seed={outcomes.tolist().index('success')}", f"out={tmp_path / 'out'}"]
    metrics = simulate.main(simulate.SIMULATE, [*world, *options, FLY])
    assert (metrics["success"], metrics["stops"]) == (1, {"done": 1})
    assert 1 < metrics["seconds_to_success"] < 2.8


def test_its_motion_is_the_envs_with_the_same_delay(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    rig, action = Rig("vehicle.delay=[1,1]", "parameters.JS_GAIN_DEFAULT=1", "parameters.RC4_DZ=0"), [0.5, 0, 0.1, 0.4]
    vehicle = SimulatedVehicle(rig.settings)
    for moment in vehicle.episode(5):
        pilot = vehicle.autopilot
        pilot.armed, pilot.piloted, pilot._heard = True, np.inf, np.inf
        pilot.sticks = 400 * np.divide(action, (1, 1, 1, np.radians(45 * 3.375)))
        if moment.seconds == 2:
            break
    vehicle.close()
    env = build(rig.settings, 1, None)
    env.reset(seed=5)
    *_, info = [env.step([action]) for _ in range(10)][-1]
    assert moment.info["position"] == approx(info["position"], abs=1e-4)
    assert moment.info["rotation"] == approx(info["rotation"], abs=1e-2)


def test_a_runner_that_refuses_is_quoted(tmp_path):
    with pytest.raises(InputError, match=r"agents\.fly did not fly: .*vehicle=box"):
        model = controller(tmp_path / "c.onnx", yaw_rate=None)
        simulate.main(simulate.SIMULATE, [f"model={model}", "picture=[48,64]", f"out={tmp_path / 'out'}"])


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("model=pretrained", "vehicle=box has no autopilot"),
        ("video=udp://127.0.0.1:5600", "rtp://HOST:PORT"),
        ("picture=[721,1280]", "even"),
        ("parameters.RC5_DZ=0", "unknown option 'parameters.RC5_DZ'"),
        ("faults.fire=1", "unknown option 'faults.fire'"),
    ],
)
def test_bad_options_are_refused(override, words):
    with pytest.raises(InputError, match=words):
        simulate.main(simulate.SIMULATE, [override])
