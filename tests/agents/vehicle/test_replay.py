import json

import numpy as np
import pytest

from agents import fly
from configs.schema import InputError
from representations.datasets.video import Video, writing_video
from tests.agents.vehicle.rig import controller
from tests.representations.datasets.bag_files import compressed, write_bag

# At 10 a second: a second alive, and one frozen.
NOISE = np.random.default_rng(0).integers(256, size=(10, 48, 64, 3), dtype=np.uint8)
FRAMES = [*NOISE, *[NOISE[-1]] * 11]


def replayed(tmp_path, *overrides, **layout):
    model = controller(tmp_path / "c.onnx", **layout)
    return fly.main(fly.FLY, [f"model={model}", f"out={tmp_path / 'out'}", *overrides])


@pytest.mark.parametrize("name", ["<b>é, 1.mp4", "dive.bag"])
def test_a_recording_is_replayed_on_its_own_clock_with_no_vehicle(tmp_path, monkeypatch, name):
    monkeypatch.delattr("agents.vehicle.link.connect")
    if name.endswith(".bag"):
        write_bag(tmp_path / name, {"/bow": list(map(compressed, FRAMES))})
    else:
        with writing_video(tmp_path / name, (64, 48), 10) as write:
            write(b"".join(frame.tobytes() for frame in FRAMES))
    metrics = replayed(tmp_path, f"video={tmp_path / name}", done_after=6)
    assert metrics == json.loads((tmp_path / "out/metrics.json").read_text())
    assert (metrics["stop"], metrics["mean_length"], metrics["seconds"]) == ("end_of_recording", 11, 2)
    assert len(list(Video.open(tmp_path / "out/camera.mp4").images())) == 11
    page = (tmp_path / "out/report.html").read_text()
    assert "at 1.0 s the policy holds its task done" in page
    assert page.count("it would have stopped: the video is frozen") == 1
    assert "<b>é" not in page


def test_a_bag_with_two_cameras_needs_a_topic(tmp_path):
    bag = write_bag(tmp_path / "dive", {"/bow": [compressed(NOISE[0])] * 3, "/down": [compressed(NOISE[0])]})
    with pytest.raises(InputError, match="topic=: /bow, /down"):
        replayed(tmp_path, f"video={bag}")
    assert replayed(tmp_path, f"video={bag}", "topic=/bow")["mean_length"] == 2


@pytest.mark.parametrize(
    ("overrides", "layout", "words"),
    [
        ("", {"yaw_rate": None}, "vehicle=box"),
        ("", {"image_size": None}, "would steer blind"),
        ("", {"further_inputs": ["down_image", "dvl"]}, "also needs down_image and dvl"),
        ("model=pretrained-pass", {}, "agents.export"),
        (f"model={__file__}", {}, "not an ONNX file"),
        ("video=dive.mp4", {}, "there is no video at dive.mp4"),
        ("video=dive.mp4 arm=true", {}, "a replay has no vehicle"),
        ("mavlink=null", {}, "must be a recording"),
        (f"mavlink={__file__}", {}, "is a file"),
        ("mavlink=udpin:14550", {}, "cannot open mavlink=udpin:14550"),
        ("video=udp://127.0.0.1:5600", {}, "rtp://HOST:PORT"),
        ("watch=true arm=true", {}, "sends nothing"),
        ("limits.depth=[3,1]", {}, "shallowest, deepest"),
    ],
)
def test_what_is_unfit_is_refused_and_leaves_nothing(tmp_path, overrides, layout, words):
    with pytest.raises(InputError, match=words):
        replayed(tmp_path, *overrides.split(), **layout)
    assert not (tmp_path / "out").exists()
