from pathlib import Path

import numpy as np
import pytest

from configs import command
from representations import checkpoint, generate, train
from representations.datasets.folder import read_folder
from representations.datasets.records import edges_of

OWN_TASK = ["--config-dir", str(Path(__file__).parents[2] / "examples/own_task"), "task=buoy"]
FEW = "dataset.train=40 dataset.val=0 dataset.test=0 dataset.clips={train:0,val:0,test:0}"


@pytest.mark.parametrize("dataset", ["robosub", "field"])
def test_generated_frames_label_the_buoy(dataset, tmp_path):
    command.run(
        generate.main, generate.ROOT_CONFIG, "", [*OWN_TASK, f"dataset={dataset}", f"out={tmp_path}", *FEW.split()]
    )
    data = read_folder(tmp_path)
    assert data.classes[0] == "buoy"
    assert "gate" not in data.classes
    redder = []
    for image, labels in data.splits["train"].frames():
        for left, top, right, bottom in (edges_of(labels.boxes[labels.classes == 0]) * 96).round().astype(int):
            warmth = image[top:bottom, :, 0].astype(int) - image[top:bottom, :, 2]
            redder.append(warmth[:, left:right].mean() > np.median(warmth))
    assert len(redder) >= 10
    assert np.mean(redder) > 0.8


def test_a_detector_for_the_task_learns_the_buoy_and_its_run_resumes(tmp_path):
    brief = [f"out={tmp_path}", "steps=1", "device=cpu", *FEW.split(), "dataset.val=4"]
    command.run(train.main, train.ROOT_CONFIG, "", OWN_TASK + brief)
    train.main(train.ROOT_CONFIG, [f"resume={tmp_path}", "steps=2"])
    assert checkpoint.load(tmp_path).classes == ("buoy",)
