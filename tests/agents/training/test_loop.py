import errno
import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import torch

from agents import model_file, train
from agents.learners.ppo import PpoLearner
from agents.settings import TRAIN
from agents.training import loop
from configs.schema import InputError


def policy(path):
    return torch.cat([value.flatten() for value in model_file.read(path)["policy"].values()])


def test_model_pt_is_the_best_and_not_the_latest(trained, monkeypatch):
    scores = iter([0.2, 0.9, 0.5, 0.9])
    real = loop.TrainingLoop._evaluate
    monkeypatch.setattr(loop.TrainingLoop, "_evaluate", lambda *args: real(*args) | {"success": next(scores)})
    folder = trained("vision=none", "algo.rollout=16", "steps=384", "evaluation.interval=128")
    assert [model_file.read(folder / name)["steps"] for name in ("model.pt", "last.pt")] == [256, 384]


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
        from agents import train
        from agents.training import loop
        def dying(descriptor, calls=[]):
            calls.append(descriptor)
            if len(calls) == 7:
                os.ftruncate(descriptor, 100)
                os.kill(os.getpid(), 9)
        os.fsync, loop.SAVE_SECONDS = dying, 0
        options = "vision=none workers=0 num_envs=8 algo.rollout=16 steps=1024 task.max_steps=50"
        train.main(train.TRAIN, [*options.split(), "out={tmp_path}"])
    """
    assert subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=False).returncode == -9
    assert model_file.load(tmp_path / "last.pt").steps == 256
    assert train.main(TRAIN, [f"resume={tmp_path}"])["steps"] == 1024


def test_a_policy_that_lingers_times_out_in_training_however_often_it_is_evaluated(trained):
    still = "vision=none", "policy.log_std=-10", "algo.learning_rate=1e-9", "algo.rollout=8", "task.max_steps=300"
    folder = trained(*still, "evaluation.interval=64")  # every 8 of an episode's 30 decisions
    assert set(np.genfromtxt(folder / "curve.csv", delimiter=",", names=True)["mean_length"]) == {30}


def test_evaluations_change_nothing_in_the_training(trained):
    often, never = (trained("vision=oracle", f"evaluation.interval={interval}") for interval in (128, 10_000))
    assert torch.equal(policy(often / "last.pt"), policy(never / "last.pt"))
