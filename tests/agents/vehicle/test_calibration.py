import json

import cv2
import numpy as np
import pytest
from pytest import approx

from agents.vehicle import conversions
from agents.vehicle.calibration import Undistortion, read_calibration
from configs.schema import InputError

MATRIX = np.array([[300, 0, 322.5], [0, 305, 236.0], [0, 0, 1]])
BARREL = np.array([-0.25, 0.06, 0.002, -0.001, 0.0])
ROS = """image_width: 640
image_height: 480
camera_name: bow
camera_matrix:
  rows: 3
  cols: 3
  data: [300., 0., 322.5, 0., 305., 236., 0., 0., 1.]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.25, 0.06, 2e-3, -1e-3, 0]
"""
ECHO = """header: {frame_id: bow}
height: 480
width: 640
distortion_model: "plumb_bob"
d: [-0.25, 0.06, 0.002, -0.001, 0.0]
k: [300.0, 0.0, 322.5, 0.0, 305.0, 236.0, 0.0, 0.0, 1.0]
---
"""
LISTS = {"cameraMatrix": MATRIX.tolist(), "distCoeffs": [BARREL.tolist()], "image_width": 640, "image_height": 480}
LAYOUT = {"image_size": [48, 64], "field_of_view": 80}


def read(tmp_path, text):
    (tmp_path / "lens.yaml").write_bytes(text.encode())
    return read_calibration(tmp_path / "lens.yaml")


@pytest.mark.parametrize(
    "form", ["yaml", "xml", "json", ROS, "\ufeff" + ROS.replace("\n", "\r\n"), ECHO, json.dumps(LISTS, indent="\t")]
)
def test_each_tools_file_gives_the_same_lens(tmp_path, form):
    if form.isalpha():
        storage = cv2.FileStorage(f".{form}", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
        entries = {"image_width": 640, "image_height": 480, "camera_matrix": MATRIX, "distortion_coefficients": BARREL}
        for name, value in entries.items():
            storage.write(name, value)
        form = storage.releaseAndGetString()
    lens = read(tmp_path, form)
    assert (lens.matrix.tolist(), lens.distortion[:5].tolist()) == (MATRIX.tolist(), BARREL.tolist())
    assert (lens.size, lens.fisheye) == ((640, 480), False)


@pytest.mark.parametrize(("model", "count"), [("plumb_bob", 5), ("rational_polynomial", 12), ("equidistant", 4)])
def test_rays_land_where_opencv_puts_them(tmp_path, model, count):
    random = np.random.default_rng(0)
    distortion, rays = random.normal(0, 0.03, count), np.c_[random.uniform(-1, 1, (50, 2)), np.ones(50)]
    lens = read(tmp_path, json.dumps({"K": MATRIX.tolist(), "D": distortion.tolist(), "distortion_model": model}))
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    expected, _ = project(rays[:, None], np.zeros(3), np.zeros(3), MATRIX, distortion)
    assert approx(expected[:, 0], abs=1e-6) == lens.pixels(*rays.T[:2]).T


@pytest.mark.parametrize("zoom", [1, 2])
def test_a_distorted_picture_gives_the_frame_of_a_pinhole_camera(tmp_path, zoom):
    def scenery(x, y):
        return np.stack([127 + 120 * np.sin(each) for each in (9 * x, 11 * y, 6 * (x - y))], -1).astype(np.uint8)

    pixels = np.stack(np.meshgrid(np.arange(640.0), np.arange(480.0)), -1)
    rays = cv2.undistortPoints(pixels.reshape(-1, 1, 2), MATRIX, BARREL).reshape(480, 640, 2)
    distorted = scenery(rays[..., 0], rays[..., 1]).repeat(zoom, 0).repeat(zoom, 1)
    pinhole = scenery(*np.moveaxis((pixels - (319.5, 239.5)) / 320, -1, 0))
    expected = conversions.frame(pinhole, 90, LAYOUT).astype(float)
    undistorted = Undistortion(read(tmp_path, ROS), distorted.shape[:2], LAYOUT)(distorted)
    assert np.abs(undistorted - expected).mean() < 1.5
    assert np.abs(conversions.frame(distorted, 93.7, LAYOUT) - expected).mean() > 10


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("camera_matrix", "matrix", "it needs camera_matrix"),
        ("300., 0., 322.5, 0., 305., 236., 0., 0.", "300., 0., 0., 0., 305., 0., 322.5, 236.", r"must be \[fx, 0, cx"),
        ("322.5", "322,5", r"must be \[fx"),
        ("305.", ".nan", "not all finite numbers"),
        ("plumb_bob", "omni", "distortion_model is omni"),
        (", -1e-3, 0]", "]", "4, 5, 8 or 12"),
        ("1.]", "1.", "cannot read the calibration"),
        ("image_height: 480", "image_height: 360", "for pictures of 640 × 360 px, and the video's are 640 × 480"),
        ("322.5", "640", "principal point"),
        ("300., 0., 322.5, 0., 305.", "600., 0., 322.5, 0., 600.", "camera.field_of_view=59"),
        ("-0.25, 0.06", "-0.9, 0", "camera.field_of_view=5"),  # it folds back into the picture
    ],
)
def test_an_unfit_calibration_is_refused_by_its_cause(tmp_path, old, new, words):
    with pytest.raises(InputError, match=words):
        Undistortion(read(tmp_path, ROS.replace(old, new)), (480, 640), LAYOUT)
