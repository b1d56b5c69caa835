"""The model file."""

import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close

from configs.schema import InputError
from representations.checkpoint import from_plain, load, save, to_plain


def test_a_model_file_gives_the_same_objects(untrained, frames, tmp_path, kind):
    model = untrained(kind)
    save(model, tmp_path / "model.pt")
    loaded = load(tmp_path)
    assert loaded.kind == kind
    ours, theirs = (each.encode_clips(frames[None], *each.fresh(frames[None]))[0] for each in (loaded, model))
    assert_close(ours, theirs, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda plain: plain.update(version=99), "version 99"),
        (lambda plain: plain.pop("format"), "not a detector or an encoder"),
        (lambda plain: plain["design"].update(classes=["gate"]), "do not fit"),
        (lambda plain: plain["weights"].popitem(), "do not fit"),
        (lambda plain: plain["weights"]["stem.conv.weight"].fill_(torch.nan), "not finite"),
        (lambda plain: plain["design"]["detector"]["layout"].update(activation="print(1)"), "unsupported activation"),
        (lambda plain: plain["design"]["detector"]["layout"]["backbone"].append([0, 1, "Path", []]), "layers: Path"),
    ],
)
def test_a_wrong_model_is_refused_with_the_cause(untrained, damage, message):
    damage(plain := to_plain(untrained("yolo")))
    with pytest.raises(InputError, match=message):
        from_plain(plain)


def test_a_missing_or_cut_off_file_is_named(untrained, tmp_path):
    with pytest.raises(InputError, match=r"no model file at .*model\.pt"):
        load(tmp_path)
    save(untrained("tiny_yolo"), path := tmp_path / "model.pt")
    data = path.read_bytes()
    for damaged in (data[: len(data) // 2], b"", b"not a model"):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"model\.pt is cut off"):
            load(path)


def test_the_shipped_detector_loads_without_the_heavy_libraries():
    code = (
        "import sys, torch; from representations.checkpoint import load;"
        "load('pretrained').exits(torch.zeros(1, 96, 96, 3, dtype=torch.uint8)); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"ultralytics", "cv2", "sklearn", "torchvision", "trackeval", "tensorboard", "matplotlib"} & set(loaded)
