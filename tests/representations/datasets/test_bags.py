import numpy as np
import pytest
from pytest import approx

from configs.schema import InputError
from representations.datasets.folder import read_folder
from representations.datasets.formats.footage import read_footage
from representations.datasets.video import open_recording
from tests.representations.datasets.bag_files import compressed, raw, write_bag

FRAMES = np.random.default_rng(0).integers(256, size=(3, 6, 10, 3), dtype=np.uint8)
CAMERA = [raw(frame[..., ::-1], "bgr8", 3, padding=2) for frame in FRAMES]
ORANGE = 200, 100, 50  # Y 123, U 91 and V 175
MOSAIC = np.tile(np.uint8([[200, 100], [100, 50]]), (4, 4))


def clips_of(dataset):
    return {
        clip.name: (clip.fps, np.array([frame.image for frame in clip.frames]))
        for clip in dataset.splits["all"].clips()
    }


@pytest.mark.parametrize("name", ["dive.bag", "dive", "dive_mcap"])
def test_each_camera_of_a_bag_is_a_clip_wherever_the_bag_is_found(tmp_path, name):
    topics = {"/bow/raw": CAMERA, "/down/compressed": [compressed(frame) for frame in FRAMES[:2]]}
    bag = write_bag(tmp_path / name, topics | {"/depth": [raw(FRAMES[0, ..., :2], "16UC1", 2)]})
    parts = list(bag.glob("dive*"))  # a ROS 2 bag's one file, by itself
    for dataset in (*map(read_folder, [bag, tmp_path, *parts]), read_footage(bag), read_footage(tmp_path)):
        clips = {name.partition("-")[2]: clip for name, clip in clips_of(dataset).items()}
        assert clips.keys() == {"bow-raw", "down-compressed"}
        assert (clips["bow-raw"][1] == FRAMES).all() and (clips["down-compressed"][1] == FRAMES[:2]).all()
        assert [fps for fps, _ in clips.values()] == approx([10, 10])


@pytest.mark.parametrize("name", ["dive.bag", "dive"])
def test_a_bag_can_be_a_sequences_video(tmp_path, name):
    (tmp_path / "gt").mkdir()
    (tmp_path / "gt/gt.txt").write_text("3,1,1,1,5,3,1,1,1\n")
    write_bag(tmp_path / name, {"/bow": CAMERA})
    (clip,) = read_folder(tmp_path).splits["all"].clips()
    assert [(frame.image == FRAMES[2]).all() and len(frame.labels.boxes) for frame in clip.frames] == [0, 0, 1]


@pytest.mark.parametrize(
    ("message", "colour"),
    [
        (raw(np.tile(np.uint8(ORANGE), (8, 8)), "rgb8", 3), ORANGE),
        (raw(np.tile(np.uint8([50, 100, 200, 255]), (8, 8)), "bgra8", 4), ORANGE),
        (raw(np.full((8, 8), 90, np.uint8), "mono8", 1), (90, 90, 90)),
        (raw(np.tile(np.uint8([91, 123, 175, 123]), (8, 4)), "yuv422", 2), ORANGE),
        (raw(np.tile(np.uint8([123, 91, 123, 175]), (8, 4)), "yuv422_yuy2", 2), ORANGE),
        (raw(MOSAIC, "bayer_rggb8", 1), ORANGE),
        (raw(MOSAIC, "bayer_bggr8", 1), ORANGE[::-1]),
        (compressed(MOSAIC, source="bayer_rggb8"), ORANGE),
        (compressed(np.tile(np.uint8(ORANGE), (8, 8, 1)), "jpeg"), ORANGE),
    ],
)
def test_each_encoding_gives_rgb(tmp_path, message, colour):
    (camera,) = open_recording(write_bag(tmp_path / "dive.bag", {"/bow": [message]}))
    (image,) = camera.images()
    assert image.shape == (8, 8, 3)
    assert image[4, 4].tolist() == approx(colour, abs=3)


def test_what_cannot_be_read_is_refused_by_its_cause(tmp_path):
    def refusal(bag):
        with pytest.raises(InputError) as error:
            clips_of(read_folder(bag))
        return str(error.value)

    assert "are rgb16" in refusal(write_bag(tmp_path / "a.bag", {"/bow": [raw(FRAMES[0], "rgb16", 6)]}))
    assert "no Image" in refusal(write_bag(tmp_path / "b.bag", {"/depth": [raw(FRAMES[0], "32FC1", 6)]}))
    h264 = "sensor_msgs/msg/CompressedImage", {"format": "h264", "data": FRAMES.ravel()}
    assert "'h264'" in refusal(write_bag(tmp_path / "c.bag", {"/bow": [h264]}))
    for name in ("cut.bag", "cut", "cut_mcap"):
        bag = write_bag(tmp_path / name, {"/bow": CAMERA})
        part = next(bag.glob("cut*"), bag)
        part.write_bytes(part.read_bytes()[: part.stat().st_size // 2])
        assert f"cannot read the bag {bag}" in refusal(bag)
