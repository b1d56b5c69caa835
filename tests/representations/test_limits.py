"""Too little memory or disk gives one line, and leaves no result that looks whole."""

import subprocess
import sys

import pytest
import torch

from configs import memory
from configs.schema import InputError
from representations.checkpoint import save
from representations.models import memory as model_memory


@pytest.fixture
def _small_machine(monkeypatch):
    for module in (memory, model_memory):
        monkeypatch.setattr(module, "memory_limit", lambda: 2 * 2**30)


def test_the_meter_counts_live_tensors_once():
    weight = torch.zeros(1000)
    with model_memory.Meter([weight], lambda peak: None) as meter:
        kept = weight.view(10, 100) + 1
        for _ in range(3):
            (kept.T * 2).flip(0)
    assert (meter.peak, meter.total) == (12000, 4000)


@pytest.mark.usefixtures("_small_machine")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "image_size=[4096,4096]"), "64 frames of 4096 x 4096 px would take .*lower tiny_yolo.batch_size"),
        # Its frames fit, and its activations do not.
        (("train", "tiny_yolo.network.widths=[2048,16,16,16,16]"), "would take .*lower tiny_yolo.batch_size"),
        (("train", "model=ssdir", "ssdir.batch_size=2048"), "training ssdir .*lower ssdir.batch_size"),
        (("train", "model=rdir", "init=pretrained-rdir", "rdir.batch_size=400"), "4000 frames .*rdir.batch_size"),
        (("generate", "dataset.image_size=[4096,4096]"), "would take .*lower dataset.image_size"),
    ],
)
def test_what_cannot_fit_in_memory_is_refused_at_once(command, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        command(*arguments, f"out={tmp_path / 'out'}")
    assert not (tmp_path / "out").exists()


def test_a_model_too_large_to_run_is_refused(command, untrained, moving_folder, tmp_path, monkeypatch):
    save(untrained("tiny_yolo"), tmp_path / "model.pt")
    for module in (memory, model_memory):
        monkeypatch.setattr(module, "memory_limit", lambda: model_memory.PROGRAM + 1000)
    with pytest.raises(InputError, match="64 x 64 px would take"):
        command("encode", f"model={tmp_path}", f"source={moving_folder}", f"out={tmp_path / 'out'}")


def limited(size, code, *arguments):
    """Run in a process whose files cannot grow past `size` bytes, as on a full disk."""
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    done = subprocess.run([sys.executable, "-B", "-c", f"{limit}\n{code}", *map(str, arguments)], capture_output=True)
    return done.returncode, done.stderr.decode()


@pytest.mark.parametrize(
    ("size", "line", "message"),
    [
        (50_000, "train data={data} tiny_yolo.batch_size=2", "set TMPDIR"),
        (100_000, "train data={data} tiny_yolo.batch_size=2 image_size=[16,16]", "last.pt"),
        (3_000, "encode model=pretrained source={data}/clips/val/000001 slots=1", "annotated.mp4"),
    ],
)
def test_a_full_disk_gives_one_line(moving_folder, tmp_path, size, line, message):
    name, *options = (each.format(data=moving_folder) for each in line.split())
    code = f"import runpy; runpy.run_module('representations.{name}', run_name='__main__')"
    status, errors = limited(size, code, *options, f"out={tmp_path / 'out'}")
    assert (status, len(errors.splitlines())) == (2, 1), errors
    assert message in errors
    assert not (tmp_path / "out/metrics.json").exists()


def test_a_full_disk_under_tensorboard_gives_one_line(tmp_path):
    code = (
        "from configs.command import run; from representations.train import ROOT_CONFIG\n"
        "from torch.utils.tensorboard import SummaryWriter\n"
        "def main(*_):\n"
        f"    with SummaryWriter({str(tmp_path)!r}) as log:\n"
        "        log.add_text('a', 'b' * 10**6)\n"
        "run(main, ROOT_CONFIG, None)"
    )
    status, errors = limited(1000, code)
    assert (status, len(errors.splitlines())) == (2, 1), errors
