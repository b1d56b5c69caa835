import subprocess
import sys
import textwrap

import pytest
import torch

from agents import evaluate, export, model_file, train
from agents.policy import footprint
from agents.policy.controller import Controller
from agents.policy.network import Network
from agents.settings import TRAIN, TrainSettings
from configs import memory
from configs.schema import InputError
from envs.observation import Layout
from perception.plain import Pixels

HUGE = "vision=conv vision.image_size=[4096,4096]"


def allow(monkeypatch, gib):
    monkeypatch.setattr(memory, "memory_limit", lambda: gib * 2**30)


@pytest.mark.parametrize(
    "options",
    [
        "num_envs=65536",
        "vision=none num_envs=65536 algo.minibatches=1",
        "vision=none policy.memory=8192 workers=0",
        "workers=200",
        "algo=appo workers=32",
        f"{HUGE} num_envs=1 workers=0",
    ],
)
def test_training_that_cannot_fit_is_refused_before_it_allocates(options, tmp_path, monkeypatch):
    allow(monkeypatch, 8)
    monkeypatch.setattr("agents.training.runner.Network", lambda *_: pytest.fail("it went ahead"))
    with pytest.raises(InputError, match=r"training .* GiB of memory, and this machine allows 8\.0; lower num_envs"):
        train.main(TRAIN, [*options.split(), "device=cpu", f"out={tmp_path / 'out'}"])
    assert not (tmp_path / "out").exists()


def test_evaluation_and_export_that_cannot_fit_are_refused(trained, tmp_path, monkeypatch):
    folder = trained(
        "vision=conv",
        "vision.image_size=[512,512]",
        "num_envs=1",
        "steps=1",
        "algo.rollout=2",
        "task.max_steps=10",
        "policy.convolution_output=64",
    )
    common = [f"model={folder}", f"out={tmp_path / 'out'}"]
    allow(monkeypatch, 2)
    for sizes in (["num_envs=200", "video_episodes=0"], ["num_envs=1", "task.max_steps=4000"]):
        with pytest.raises(InputError, match=r"evaluating num_envs=\d+ at 512 × 512 px"):
            evaluate.main(evaluate.EVALUATE, [*common, *sizes, "device=cpu"])
    allow(monkeypatch, 1)
    with pytest.raises(InputError, match=r"exporting .* at 512 × 512 px"):
        export.main(export.EXPORT, common)
    allow(monkeypatch, 0.9)
    with pytest.raises(InputError, match=r"opening .*model\.pt"):
        model_file.load(folder)
    assert not (tmp_path / "out").exists()


def test_weights_that_no_onnx_file_can_hold_are_refused(monkeypatch):
    allow(monkeypatch, 1000)
    perception, policy = Pixels((4096, 4096)), TrainSettings.checked(TRAIN.compose(HUGE.split())).policy
    with torch.device("meta"), pytest.raises(InputError, match="2 GiB that an ONNX file can hold"):
        footprint.check_export_fits(Controller(perception, Network(perception.spaces, policy, Layout())))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak from /proc")
def test_the_estimate_is_near_the_peak_of_a_real_run(tmp_path):
    script = f"""
        from agents import train
        from agents.policy import footprint
        footprint.require_memory = lambda size, *_: print(size - footprint.PROCESS_BYTES)
        brief = "vision=conv workers=0 device=cpu precision=float32 steps=1 task.max_steps=10 algo.epochs=1"
        for name, sizes in enumerate(["num_envs=1", "num_envs=128 vision.image_size=[128,128] algo.minibatches=2"]):
            train.main(train.TRAIN, [*brief.split(), *sizes.split(), f"out={tmp_path}/{{name}}"])
            print(next(1024 * int(line.split()[1]) for line in open("/proc/self/status") if "VmHWM" in line))
    """
    output = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True, capture_output=True, text=True)
    small, small_peak, large, large_peak = (int(line) for line in output.stdout.splitlines() if line.isdigit())
    assert 0.7 < (large - small) / (large_peak - small_peak) < 1.6
