"""Training, scoring and editing with DetDiff, through the commands. Pretrained models are tiny local folders."""

import shutil

import numpy as np
import pytest
import timm
import yaml
from diffusers import AutoencoderKL
from PIL import Image
from torch.testing import assert_close

from configs.schema import InputError
from representations.checkpoint import load
from representations.datasets.files import read_image
from representations.datasets.sources import open_data
from representations.editing import Picture

pytestmark = pytest.mark.xdist_group("detdiff")

DATA = "dataset.image_size=[32,32]", "dataset.sides=[20,24]", "dataset.digits=[1,1]", "dataset.train=200"
BRIEF = "model=detdiff", "dataset=digits", *DATA, "dataset.val=24", "validation.times=1", "detdiff.batch_size=8"
SMALL = "detdiff.network.decoder.unet.widths=[32]", "detdiff.network.decoder.noise.sampling_steps=3"


@pytest.fixture(scope="module")
def run(command, mnist, tmp_path_factory):
    out = tmp_path_factory.mktemp("detdiff")
    yolo = "yolo.steps=100", "yolo.batch_size=16", "yolo.learning_rate=0.015", "augment.warp=0", "image_size=[32,32]"
    narrow = (f"detdiff.network.{part}=16" for part in ("mixer_width", "what_width", "what_size"))
    detdiff = "detdiff.steps=120", "detdiff.learning_rate=0.015", "detdiff.network.jitter=0"
    command("train", *BRIEF, *SMALL, *yolo, *narrow, *detdiff, f"data={mnist}", f"out={out}")
    return out


@pytest.fixture(scope="module")
def photo(settings, mnist, tmp_path_factory):
    """One digit, at three times the model's size."""
    frame = next(open_data(settings("dataset=digits", *DATA, f"data={mnist}")).splits["val"].frames())
    path = tmp_path_factory.mktemp("photo") / "a digit, née 1.png"
    Image.fromarray(frame.image).resize((96, 96)).save(path)
    return path


def test_reconstructions_follow_their_latents(command, run, tmp_path):
    timm.models._hub.save_for_hf(timm.create_model("test_resnet"), tmp_path / "inception", safe_serialization=True)
    options = "task=reconstruction", "split=val", *DATA, "drawing.frames=24", "drawing.reference_frames=8"
    metrics = command("evaluate", f"model={run}", *options, f"inception={tmp_path}/inception", f"out={tmp_path}/out")
    assert metrics["mse"] < 0.5 * metrics["shuffled_mse"]
    assert metrics["frames"] == 24 and metrics["mse_std"] > 0
    assert metrics["fid"] != metrics["input_fid"]


def test_a_run_is_scored_on_its_own_data(command, run, tmp_path):
    command("evaluate", f"model={run}", "dataset.test=4", f"out={tmp_path}")
    trained, scored = (yaml.safe_load((folder / "config.yaml").read_text()) for folder in (run, tmp_path))
    assert scored["dataset"] == trained["dataset"] | {"test": 4}
    assert (scored["dataset"]["image_size"], scored["data"]) == ([32, 32], trained["data"])


def test_removing_a_latent_removes_its_object(command, run, tmp_path):
    options = "task=removal", "split=val", *DATA, "drawing.frames=24", f"oracle={run / 'yolo.pt'}"
    metrics = command("evaluate", f"model={run}", *options, f"out={tmp_path}")
    assert metrics["ap50"] > 0.5 > metrics["shuffled_ap50"]
    assert metrics["removal"] > 0.6 and metrics["tries"] > 16
    assert (tmp_path / "removal.png").exists()


def test_edits_from_the_command_line_and_from_python(command, run, photo, tmp_path):
    def ink(image):
        return np.asarray(image)[..., 0] > 100

    picture = Picture.of(load(run), read_image(photo))
    found = command("edit", f"model={run}", f"source={photo}", "move=[0,0.7,0.3]", f"out={tmp_path}")["objects"]
    assert found[0]["box"] == pytest.approx(picture.objects.where[0].tolist())
    assert np.array_equal(read_image(tmp_path / "edited.png"), picture.moved(0, 0.7, 0.3).draw())
    assert np.array_equal(read_image(tmp_path / "reconstruction.png"), picture.draw())
    assert np.argwhere(ink(picture.moved(0, 0.7, 0.3).draw())).mean(0) / 96 == pytest.approx([0.3, 0.7], abs=0.1)
    assert ink(picture.without(0).draw()).sum() < 0.3 * ink(picture.draw()).sum()


def test_a_kl_autoencoder_stays_frozen_and_travels_in_the_model_file(command, run, mnist, photo, tmp_path):
    blocks = {"down_block_types": ["DownEncoderBlock2D"] * 3, "up_block_types": ["UpDecoderBlock2D"] * 3}
    autoencoder = AutoencoderKL(block_out_channels=[8, 8, 8], norm_num_groups=4, **blocks)
    autoencoder.save_pretrained(tmp_path / "kl")
    stock = (f"detdiff.network.decoder.{each}" for each in ("unet.rotary=false", "noise.prediction=epsilon"))
    options = *BRIEF, *SMALL, *stock, f"autoencoder={tmp_path / 'kl'}", f"data={mnist}", "validation.frames=4"
    command("train", *options, f"init={run / 'encoder.pt'}", "steps=1", f"out={tmp_path / 'run'}")
    shutil.rmtree(tmp_path / "kl")
    assert command("train", f"resume={tmp_path / 'run'}", "steps=2")["steps"] == 2
    model = load(tmp_path / "run")
    assert_close(model.decoder.autoencoder.model.state_dict(), autoencoder.state_dict(), rtol=0, atol=0)
    assert_close(model.detector.state_dict(), load(run / "yolo.pt").state_dict(), rtol=0, atol=0)
    assert Picture.of(model, read_image(photo)).draw().size == (96, 96)


@pytest.mark.parametrize(("given", "rate"), [((), 0.001), (("yolo.learning_rate=0.003",), 0.003)])
def test_a_finished_detector_goes_on_at_a_lower_rate(command, run, mnist, tmp_path, given, rate):
    options = "model=yolo", "dataset=digits", *DATA, "dataset.val=4", "yolo.batch_size=2", f"data={mnist}", *given
    command("train", *options, f"init={run / 'yolo.pt'}", "steps=1", f"out={tmp_path}")
    command("train", f"resume={tmp_path}", "steps=2")
    assert yaml.safe_load((tmp_path / "config.yaml").read_text())["yolo"]["learning_rate"] == pytest.approx(rate)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "model=detdiff", "autoencoder={run}"), "has no config.json.*autoencoder=FOLDER"),
        (("train", "model=detdiff", "frozen_detector=false"), "needs a frozen detector"),
        (("train", "model=detdiff", "detdiff.network.what_size=30"), "multiple of 4"),
        (("train", "model=detdiff", "init={run}", "ablation=no-pe"), "ablation= cannot change"),
        (("train", "model=rdir", "init={run}"), "cannot start model=rdir"),
        (("evaluate", "model={run}/encoder.pt", "task=removal"), "no decoder"),
        (("evaluate", "model={run}", "task=removal", "oracle=nowhere"), "no model file at nowhere"),
        (("evaluate", "model={run}", "task=reconstruction", "inception={run}"), "inception=FOLDER.*fid=false"),
        (("edit", "model={run}", "source={photo}", "remove=7"), "no object 7"),
        (("edit", "model={run}", "source={photo}", "move=[0,40,12]"), "less than or equal to 1"),
        (("edit", "model={run}", "source={photo}", "move=0"), r"a move is \[number, x, y\]"),
        (("edit", "model={run}", "source={run}/model.pt"), "cannot read the image"),
        (("edit", "model=pretrained", "source={photo}"), "no decoder"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_nothing(command, run, photo, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        command(*(each.format(run=run, photo=photo) for each in arguments), f"out={tmp_path / 'out'}")
    assert not (tmp_path / "out").exists()
