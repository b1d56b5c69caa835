import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from agents import evaluate, model_file, train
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


def test_a_sweep_that_is_run_again_does_only_what_is_left(tmp_path, capsys):
    options = ["-m", "vision=none", "workers=0", "num_envs=2", "steps=1", "task.max_steps=20", f"out={tmp_path}"]
    for seeds in ("seed=0,1", "seed=0,1,2"):
        command.run(train.main, TRAIN, "", [*options, seeds], TrainSettings)
    assert capsys.readouterr().out.count("already finished") == 2
    assert [metrics(folder)["steps"] for folder in tmp_path.iterdir()] == [32] * 3


def test_a_users_own_encoder_plugs_in(trained, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "own_encoder")
    own = str(EXAMPLES / "own_encoder")
    folder = trained("vision=warmth", "vision.grid=6", root_config=replace(TRAIN, folders=(*TRAIN.folders, own)))
    assert model_file.read(folder / "model.pt")["layout"]["features"]["warmth"]["shape"] == [6, 6]
    arguments = [f"model={folder}", f"out={tmp_path}", "episodes=2", "--config-dir", own]
    command.run(evaluate.main, evaluate.EVALUATE, "", arguments)
    assert metrics(tmp_path)["episodes"] == 2
    with pytest.raises(InputError, match=r"--config-dir the folder of vision/warmth\.yaml"):
        model_file.load(folder)
