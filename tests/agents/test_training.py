import csv
import errno
import json
import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from agents import evaluate, model_file, run, train
from agents.learners.ppo import PpoLearner
from agents.settings import TRAIN, TrainSettings
from configs import command
from configs.schema import InputError

EXAMPLES = Path(__file__).parents[2] / "examples"


def policy(path):
    return torch.cat([value.flatten() for value in model_file.read(path)["policy"].values()])


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def test_the_same_seed_gives_the_same_run(trained):
    first, again, other = (policy(trained("vision=basic", f"seed={seed}") / "last.pt") for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


@pytest.mark.parametrize("vision", ["none", "conv-bb-fc", "raw", "rdir"])
def test_a_model_file_works_when_copied_alone(trained, tmp_path, vision):
    folder = trained(f"vision={vision}", "water.fog_density=[0.1,0.1]", "steps=800")
    reported = metrics(folder)
    shutil.move(folder / "model.pt", tmp_path / "alone.pt")
    assert "_target_" not in str(model_file.read(tmp_path / "alone.pt")["config"])
    overrides = [f"model={tmp_path / 'alone.pt'}", f"out={tmp_path / 'out'}", "episodes=4", "video_episodes=0"]
    again = evaluate.main(evaluate.EVALUATE, overrides)
    assert again["mean_reward"] == pytest.approx(reported["mean_reward"], abs=1e-3)
    assert again["success_by_fog_density"][0]["from"] == 0.1


def test_the_weights_travel_inside_the_model_file(trained, tmp_path):
    shutil.copy(Path(model_file.__file__).parents[1] / "representations/weights/pretrained.pt", tmp_path / "mine.pt")
    folder = trained("vision=bbox", f"vision.weights={tmp_path / 'mine.pt'}")
    (tmp_path / "mine.pt").unlink()
    assert model_file.load(folder).controller.image_size == (96, 96)


def test_model_pt_is_the_best_and_not_the_latest(trained, monkeypatch):
    scores = iter([0.2, 0.9, 0.5, 0.9])
    real = run.Run._evaluate
    monkeypatch.setattr(run.Run, "_evaluate", lambda *args: real(*args) | {"success": next(scores)})
    folder = trained("vision=none", "algo.rollout=16", "steps=384", "evaluation.interval=128")
    assert [model_file.read(folder / name)["steps"] for name in ("model.pt", "last.pt")] == [256, 384]


def test_resuming_continues_counters_optimiser_schedule_and_logs(trained):
    folder = trained(
        "vision=oracle",
        "algo.rollout=16",
        "algo.minibatches=4",
        "algo.epochs=2",
        "algo.learning_rate=1e-3",
        "algo.final_learning_rate_share=0",
    )
    train.main(TRAIN, [f"resume={folder}", "steps=1024"])
    last = model_file.read(folder / "last.pt")
    optimiser = last["training"]["learner"]["optimiser"]
    assert (last["steps"], metrics(folder)["steps"], optimiser["state"][0]["step"]) == (1024, 1024, 8 * 2 * 4)
    assert optimiser["param_groups"][0]["lr"] == pytest.approx(1e-3 / 8)
    logged = [event.step for event in EventAccumulator(str(folder)).Reload().Scalars("episodes/mean_reward")]
    curve = [int(row["steps"]) for row in csv.DictReader((folder / "curve.csv").read_text().splitlines())]
    assert logged == curve == list(range(128, 1025, 128))
    with pytest.raises(InputError, match="keeps its vision"):
        train.main(TRAIN, [f"resume={folder}", "vision=bbox"])
    with pytest.raises(InputError, match="1,024 are already done"):
        train.main(TRAIN, [f"resume={folder}", "steps=200"])


@pytest.mark.parametrize("fault", ["nan", "full disk"])
def test_a_fault_stops_the_run_with_the_last_good_files(trained, monkeypatch, fault):
    folder = trained("vision=none")
    before = {name: policy(folder / name) for name in ("model.pt", "last.pt")}
    real = PpoLearner.update

    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    def update(learner, learning_rate):
        if fault == "full disk":
            monkeypatch.setattr(os, "fsync", no_space)
        return real(learner, float("nan") if fault == "nan" else learning_rate)

    monkeypatch.setattr(PpoLearner, "update", update)
    with pytest.raises((InputError, OSError), match=r"NaN|No space"):
        train.main(TRAIN, [f"resume={folder}", "steps=2000"])
    assert all(torch.equal(policy(folder / name), weights) for name, weights in before.items())


def test_a_hard_kill_during_a_save_leaves_a_run_that_resumes(tmp_path):
    script = f"""
        import os
        from agents import run, train
        def dying(descriptor, calls=[]):
            calls.append(descriptor)
            if len(calls) == 7:
                os.ftruncate(descriptor, 100)
                os.kill(os.getpid(), 9)
        os.fsync, run.SAVE_SECONDS = dying, 0
        options = "vision=none workers=0 num_envs=8 algo.rollout=16 steps=1024 task.max_steps=50"
        train.main(train.TRAIN, [*options.split(), "out={tmp_path}"])
    """
    assert subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=False).returncode == -9
    assert model_file.load(tmp_path / "last.pt").steps == 256
    assert train.main(TRAIN, [f"resume={tmp_path}"])["steps"] == 1024


def test_a_sweep_that_is_run_again_does_only_what_is_left(tmp_path, capsys):
    options = ["-m", "vision=none", "workers=0", "num_envs=2", "steps=1", "task.max_steps=20", f"out={tmp_path}"]
    for seeds in ("seed=0,1", "seed=0,1,2"):
        command.run(train.main, TRAIN, "", [*options, seeds], TrainSettings)
    assert capsys.readouterr().out.count("already finished") == 2
    assert [metrics(folder)["steps"] for folder in tmp_path.iterdir()] == [32] * 3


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


def test_a_users_own_encoder_plugs_in(trained, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "own_encoder")
    own = str(EXAMPLES / "own_encoder")
    folder = trained("vision=warmth", "vision.grid=6", primary=replace(TRAIN, folders=(*TRAIN.folders, own)))
    assert model_file.read(folder / "model.pt")["layout"]["features"]["warmth"]["shape"] == [6, 6]
    arguments = [f"model={folder}", f"out={tmp_path}", "episodes=2", "--config-dir", own]
    command.run(evaluate.main, evaluate.EVALUATE, "", arguments)
    assert metrics(tmp_path)["episodes"] == 2
    with pytest.raises(InputError, match=r"--config-dir the folder of vision/warmth\.yaml"):
        model_file.load(folder)


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("broken")
    (folder / "cut.pt").write_bytes(model_file.PRETRAINED.read_bytes()[:20_000])
    contents = dict(model_file.read(model_file.PRETRAINED))
    torch.save({**contents, "version": 99}, folder / "future.pt")
    torch.save({**contents, "policy": {**contents["policy"], "log_std": torch.zeros(7)}}, folder / "unfit.pt")
    return folder


@pytest.mark.parametrize(
    ("module", "arguments", "message"),
    [
        (train, "vision=sonar", "unknown option vision=sonar; choose from basic"),
        (train, "vision=null", "unknown option vision=null"),
        (train, "vision.exits=null", "vision.exits"),
        (train, "vision=conv vision.image_size=null", "image_size"),
        (train, "vision._target_=perception.plain.Oracle", "belongs to the option"),
        (train, "hydra.run.dir=x", "out= chooses"),
        (train, "-m seed=interval(0,1)", "cannot sweep"),
        (train, "-m num_envs=4,0", "num_envs=0"),
        (train, "step=5", "unknown option 'step'"),
        (train, "num_envs=0", "num_envs=0"),
        (train, "num_envs=100000", "65536"),
        (train, "num_envs=60000 algo.rollout=4096", "past the limit"),
        (train, "device=cuda:99", "not available"),
        (train, "vision.weights=null", "needs vision.weights"),
        (train, "preset=thesis", "needs vision.weights"),
        (train, "vision.weights={broken}/cut.pt", "cut off"),
        (train, "vision.weights={broken}/unfit.pt", "not a detector"),
        (train, "algo=appo workers=0", "Ray workers"),
        (evaluate, "episodes=5", "model= is required"),
        (evaluate, "model={broken}/absent.pt", "no model file"),
        (evaluate, "model={broken}/cut.pt", "cut off"),
        (evaluate, "model={broken}/unfit.pt", "do not fit"),
        (evaluate, "model={broken}/future.pt", "version 99"),
    ],
)
def test_bad_input_gets_one_line_before_workers_start(
    module, arguments, message, broken, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("agents.wiring.ray_session", lambda *args: pytest.fail("workers started"))
    primary, schema = (TRAIN, TrainSettings) if module is train else (evaluate.EVALUATE, None)
    with pytest.raises(SystemExit, match="2"):
        command.run(
            module.main, primary, "", [*arguments.format(broken=broken).split(), f"out={tmp_path / 'out'}"], schema
        )
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()
