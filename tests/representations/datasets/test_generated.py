"""The generated data sets, and the store that training draws from."""

import hashlib
import importlib
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from configs.schema import InputError
from representations.datasets import mnist as mnist_files
from representations.datasets.folder import read_folder
from representations.datasets.records import Clip, Frame, edges_of
from representations.datasets.sources import generate
from representations.datasets.store import FrameStore, Windows
from representations.detectors.yolo import library


@pytest.fixture
def digits(settings, mnist):
    return lambda *overrides: generate(settings(f"data={mnist}", "dataset.train=30", "dataset.test=30", *overrides))


def test_scattered_digits_lie_in_their_boxes(digits):
    counts = set()
    for image, labels in digits("dataset=digits").splits["train"].frames():
        counts.add(len(labels.boxes))
        rest = image.copy()
        for left, top, right, bottom in (edges_of(labels.boxes) * 128).round().astype(int):
            inside = image[top:bottom, left:right]
            assert all(side.any() for side in (inside[0], inside[-1], inside[:, 0], inside[:, -1]))
            rest[top:bottom, left:right] = 0
        assert not rest.any()
    assert counts == {2, 3, 4, 5, 6}


@pytest.mark.parametrize("name", ["digits", "moving_digits"])
def test_test_scenes_are_made_of_test_digits(digits, name):
    splits = digits(f"dataset={name}").splits
    assert max(frame.image.max() for frame in splits["test"].frames()) <= 180
    assert min(frame.image.max() for frame in splits["train"].frames()) > 180


@pytest.mark.parametrize(
    ("variant", "moves", "swells"),
    [("seed=0", True, True), ("dataset.amplitudes=[0]", True, False), ("dataset.speed=0", False, True)],
)
def test_moving_digit_variants(digits, variant, moves, swells):
    clips = digits("dataset=moving_digits", "dataset.digits=[1,1]", variant).splits["train"].clips()
    boxes = np.array([[frame.labels.boxes[0] for frame in clip.frames] for clip in clips]) * 128
    change = np.median(np.ptp(boxes, axis=1), axis=0)
    assert boxes.shape == (30, 10, 4)
    assert (change[0] > 5, change[3] > 0) == (moves, swells)
    assert np.abs(np.diff(boxes[..., :2], axis=1)).max() < 12.8 + 8  # top speed, and a wall that a swelling digit meets


def test_mnist_is_downloaded_once_and_checked(mnist, tmp_path, monkeypatch):
    raw = mnist / "MNIST" / "raw"
    monkeypatch.setattr(mnist_files, "MIRROR", raw.as_uri() + "/")
    with pytest.raises(InputError, match="is damaged"):
        mnist_files.read_mnist(tmp_path)
    assert not any(tmp_path.iterdir())
    monkeypatch.setattr(mnist_files, "MD5", {p.name: hashlib.md5(p.read_bytes()).hexdigest() for p in raw.iterdir()})
    assert [len(pool.values) for pool in mnist_files.read_mnist(tmp_path).values()] == [110, 10, 30]
    monkeypatch.setattr(mnist_files, "MIRROR", (tmp_path / "nowhere").as_uri() + "/")
    mnist_files.read_mnist(tmp_path)
    with pytest.raises(InputError, match="cannot download MNIST"):
        mnist_files.read_mnist(tmp_path / "other")


def test_a_robosub_folder(command, tmp_path, settings):
    sizes = "dataset.train=40", "dataset.val=8", "dataset.test=0", "dataset.clips={train:2,val:0,test:0}"
    counts = command("generate", "dataset=robosub", f"out={tmp_path}", *sizes)
    assert counts == {"train_images": 40, "train_clips": 2, "val_images": 8}
    read, made = read_folder(tmp_path).splits, generate(settings(*sizes)).splits
    frames = list(read["train"].frames())
    assert sum(0 in frame.labels.classes for frame in frames) == 20
    for frame, original in zip(frames, made["train"].frames(), strict=True):
        assert_array_equal(frame.image, original.image)
        assert_allclose(frame.labels.boxes, original.labels.boxes, atol=1e-5)
    assert not np.array_equal(next(read["val"].frames()).image, frames[0].image)
    assert [(clip.fps, len(list(clip.frames))) for clip in read["train"].clips()] == [(5, 10)] * 2

    # Ultralytics' own loader finds the same boxes.
    library()
    theirs = importlib.import_module("ultralytics.data.dataset").YOLODataset(
        str(tmp_path / "images/train"), data={"names": dict(enumerate(read_folder(tmp_path).classes))}, augment=False
    )
    assert [len(each["cls"]) for each in theirs.labels] == [len(frame.labels.boxes) for frame in frames]


def test_training_clips_never_span_two_sequences():
    clips = [
        Clip("", [Frame(np.full((8, 8, 3), 10 * at + step, np.uint8)) for step in range(length)])
        for at, length in enumerate((4, 2, 3))
    ]
    with closing(FrameStore(clips, (8, 8), None)) as store:
        drawn = Windows(store, 3, range(len(store))).draw(50).clips[..., 0, 0, 0]
    assert drawn.unique(dim=0).tolist() == [[0, 1, 2], [1, 2, 3], [20, 21, 22]]


def test_ten_times_the_data_takes_no_more_memory():
    def peak(count):
        tracemalloc.start()
        clips = (Clip("", [Frame(np.zeros((96, 96, 3), np.uint8))]) for _ in range(count))
        with closing(FrameStore(clips, (96, 96), None)) as store:
            Windows(store, 1, range(count)).draw(32)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(1000) < 1.1 * peak(100)
