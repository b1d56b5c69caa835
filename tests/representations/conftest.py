import functools
import gzip
import json

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from representations import edit, encode, evaluate, generate, train
from representations.checkpoint import build_detector
from representations.training.settings import TrainSettings
from representations.training.stages import extended


@pytest.fixture(scope="session")
def mnist(tmp_path_factory):
    """IDX files of printed 0s, 1s and 2s. Test digits are dimmer than training ones, so that a leak shows."""
    root = tmp_path_factory.mktemp("mnist")
    (raw := root / "MNIST" / "raw").mkdir(parents=True)
    for prefix, count, level in (("train", 120, 255), ("t10k", 30, 180)):
        values, images = np.arange(count, dtype=np.uint8) % 3, []
        for value in values:
            tile = Image.new("L", (28, 28))
            ImageDraw.Draw(tile).text((14, 14), str(value), level, anchor="mm", font_size=24, stroke_width=1)
            images.append(np.asarray(tile))
        for name, array in (("images-idx3", np.array(images)), ("labels-idx1", values)):
            header = np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes()
            (raw / f"{prefix}-{name}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))
    return root


@pytest.fixture(scope="session")
def command():
    """Run a command in process, and return its metrics."""
    modules = {"edit": edit, "encode": encode, "evaluate": evaluate, "generate": generate, "train": train}

    def run(name, *overrides):
        out = modules[name].main(modules[name].ROOT_CONFIG, [str(each) for each in overrides])
        return json.loads((out / "metrics.json").read_text())

    return run


@pytest.fixture(scope="session")
def settings():
    @functools.cache
    def compose(*overrides):
        return TrainSettings.checked(train.ROOT_CONFIG.compose(overrides))

    return compose


@pytest.fixture(scope="session")
def untrained(settings):
    """A model at 64 px in which every path matters: no gain is zero, and every slot holds an object."""

    def build(kind, *overrides):
        chosen = settings(f"model={kind}", "image_size=[64,64]", "selection.threshold=1e-9", *overrides)
        torch.manual_seed(0)
        first = chosen.model.stages[0]
        model = build_detector(getattr(chosen, first).network, ["gate"] if first == "tiny_yolo" else ["gate", "buoy"])
        for name in chosen.model.stages:
            model = extended(model, name, chosen)
        with torch.no_grad():
            for weight in model.parameters():
                weight.add_(0.05 * torch.randn_like(weight) + (weight.abs().max() == 0) * 0.5 * (weight.ndim == 1))
        return model.eval()

    return build


@pytest.fixture(params=["tiny_yolo", "ssd", "yolo", "ssdir", "ssdir_yolo", "rdir"])
def kind(request):
    return request.param


@pytest.fixture
def no_gradients():
    with torch.no_grad():
        yield


@pytest.fixture
def frames():
    return torch.randint(256, (6, 64, 64, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(1))


@pytest.fixture(scope="session")
def moving_folder(tmp_path_factory, mnist, command):
    """A few short clips of two digits, as MOT sequences."""
    out = tmp_path_factory.mktemp("moving") / "clips à part"
    sizes = "dataset.train=8", "dataset.val=2", "dataset.test=4", "dataset.clip_length=3", "dataset.digits=[1,2]"
    command("generate", "dataset=moving_digits", f"data={mnist}", f"out={out}", *sizes)
    return out
