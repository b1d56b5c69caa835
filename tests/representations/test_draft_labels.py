import numpy as np
import pytest
from pytest import approx

from configs.schema import InputError
from representations.datasets.folder import read_folder
from representations.datasets.records import edges_of
from representations.datasets.video import writing_video

OPTIONS = "model=pretrained-yolo", "threshold=1e-6", "slots=2", "labels=true", "video_width=32"


def test_a_videos_boxes_read_back_as_a_data_set_whose_val_split_is_its_end(command, tmp_path):
    with writing_video(tmp_path / "dive.mp4", (64, 48), 10) as write:
        for number in range(23):
            write(np.full((48, 64, 3), 10 * number, np.uint8).tobytes())
    options = *OPTIONS, f"source={tmp_path / 'dive.mp4'}", f"out={tmp_path / 'out'}"
    command("encode", *options)
    dataset, latents = read_folder(tmp_path / "out"), np.load(tmp_path / "out/latents.npz")
    assert dataset.classes == tuple(latents["classes"])
    for split, numbers in {"train": [0, 5, 10, 15], "val": [20]}.items():
        for number, (image, labels) in zip(numbers, dataset.splits[split].frames(), strict=True):
            rows = latents["frame"] == number
            assert (image.shape, image.mean()) == ((48, 64, 3), approx(10 * number, abs=4))
            assert labels.classes.tolist() == latents["label"][rows].tolist() != []
            assert edges_of(labels.boxes) == approx(edges_of(latents["where"][rows]).clip(0, 1), abs=1e-5)

    (corrected := tmp_path / "out/labels/val/000-000020.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    with pytest.raises(InputError, match="already holds"):
        command("encode", *options)
    assert corrected.read_text() == "0 0.5 0.5 0.1 0.1\n"
