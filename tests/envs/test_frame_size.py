import gymnasium
import numpy as np
import pytest
from pytest import approx

from configs.schema import InputError
from envs.frame_size import shaped
from envs.make import env_settings

GATE = "AUVNav/Gate-v0"


@pytest.mark.parametrize("written", ["16:9", "'16:9'", "16/9", "16 / 9", "1.78", "1.78:1", "1920x1080", "1920:1080"])
def test_an_aspect_is_read_as_people_write_it(tmp_path, written):
    (tmp_path / "camera").mkdir()
    (tmp_path / "camera/wide.yaml").write_text(f"defaults: [front, _self_]\naspect: {written}")
    assert env_settings(config_dir=tmp_path, camera="wide").aspect == approx(16 / 9, abs=0.003)


@pytest.mark.parametrize("written", ["0", "16:0", "178", "1080", "wide", "true", "[16,9]"])
def test_anything_else_is_refused(written):
    with pytest.raises(InputError, match=r"camera\.aspect=.*width over its height"):
        env_settings([f"camera.aspect={written}"])


@pytest.mark.parametrize("step", [1, 16, 32])
def test_frames_keep_their_pixel_count_and_are_never_taller_than_the_view(step):
    for aspect in np.linspace(0.5, 4, 36):
        height, width = shaped((96, 96), aspect, step)
        assert height % step == width % step == 0
        assert 0.7 * width / aspect < height <= width / aspect + 0.25
        assert 0.6 < height * width / 96**2 < 1.8


def test_an_env_takes_the_cameras_shape_and_so_do_its_true_boxes():
    options = {"overrides": ["camera.aspect=16:9"]}
    (seen, info), (_, blind), (_, square) = (
        gymnasium.make_vec(GATE, 16, **each).reset(seed=0)
        for each in (options, {**options, "image_size": None}, {"image_size": None})
    )
    assert seen["image"].shape == (16, 72, 128, 3)
    assert blind["goal_box"] == approx(info["goal_box"], abs=1e-6)
    assert blind["goal_box"] != approx(square["goal_box"], abs=0.01)
    with pytest.raises(InputError, match="can be 54 px high"):
        gymnasium.make(GATE, image_size=(96, 96), **options)
