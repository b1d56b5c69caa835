"""A perception as it is fitted to the camera's shape and to the task's props."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from agents import evaluate, model_file
from agents.policy.controller import Controller
from agents.policy.network import Network
from agents.policy.onnx_graph import graph_of
from agents.policy.vision import perception_of
from agents.settings import TRAIN, TrainSettings
from configs.schema import InputError
from representations import checkpoint
from representations.models.boxes import iou
from sim.twin import Twin

EXAMPLES = Path(__file__).parents[3] / "examples"
OWN = replace(TRAIN, folders=(*TRAIN.folders, str(EXAMPLES / "own_task"), str(EXAMPLES / "own_encoder")))
WIDE = "camera.aspect=16:9"


def settings_of(*overrides):
    return TrainSettings.checked(OWN.compose(overrides))


def fitted(*overrides):
    return perception_of(settings_of(*overrides), OWN)


@pytest.mark.parametrize(("vision", "size"), [("bbox", (80, 144)), ("ssdir", (64, 128)), ("rdir", (64, 128))])
def test_the_same_weights_give_true_boxes_in_wide_frames(vision, size):
    settings = settings_of(f"vision={vision}", WIDE)
    perception = perception_of(settings)
    assert perception.image_size == size
    twin = Twin(settings, 40, size)
    twin.stage(np.arange(40) + 10**9, False, True)
    found, truth = perception.detections(torch.from_numpy(twin.render()))[..., 1:], torch.tensor(twin.boxes().where)
    best = found[range(40), iou(found, truth[:, :1]).argmax(1)]
    assert (best[:, 2:] / truth[:, 0, 2:]).median(0).values.tolist() == pytest.approx([1, 1], abs=0.1)


@pytest.mark.parametrize(("vision", "size"), [("basic-bb", [80, 144]), ("conv", [48, 85])])
def test_a_model_file_and_its_export_keep_the_shape(tmp_path, vision, size):
    settings = settings_of(f"vision={vision}", WIDE)
    perception = perception_of(settings)
    controller = Controller(perception, Network.of(perception, settings))
    model_file.save(model_file.Model(settings, controller, 0), tmp_path / "model.pt")
    model = model_file.load(tmp_path)
    frames = torch.randint(256, (2, *size, 3), dtype=torch.uint8)
    torch.testing.assert_close(model.controller.perception.detections(frames), perception.detections(frames))
    layout = json.loads(onnx.load_from_string(graph_of(model)).metadata_props[0].value)
    assert (layout["image_size"], layout["aspect"]) == (size, 16 / 9)


def test_a_fixed_size_stays_unless_it_is_taller_than_the_view(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "own_encoder")
    assert fitted("vision=warmth", "camera.aspect=3:4").image_size == fitted("vision=warmth").image_size
    assert fitted("vision=conv", "vision.image_size=[36,100]", WIDE).image_size == (36, 100)
    with pytest.raises(InputError, match=r"vision=warmth's frames.* are taller"):
        fitted("vision=warmth", WIDE)
    with pytest.raises(InputError, match=r"the model's frames, 96 px high and 96 wide, are taller"):
        evaluate.main(evaluate.EVALUATE, ["model=pretrained", WIDE, f"out={tmp_path}"])


def test_a_box_needs_weights_that_know_the_tasks_prop(tmp_path):
    command = "python -m representations.train model=tiny_yolo dataset=field --config-dir DIR task=buoy`"
    for overrides in (["vision=basic-bb"], ["vision=bbox", "vision.weights=pretrained-yolo"]):
        with pytest.raises(InputError, match=f"has no class named buoy.*{command}"):
            fitted("task=buoy", *overrides)
    assert set(fitted("task=buoy", "vision=basic").spaces) == {"basic"}
    assert set(fitted("gate.label=hoop", "vision=bbox").spaces) == {"box"}
    checkpoint.save(own := checkpoint.load("pretrained"), tmp_path / "model.pt")
    with pytest.raises(InputError, match="has no class named buoy, only gate"):
        fitted("task=buoy", "vision=bbox", f"vision.weights={tmp_path}")
    own.classes = ("thing",)
    checkpoint.save(own, tmp_path / "model.pt")
    assert set(fitted("task=buoy", "vision=bbox", f"vision.weights={tmp_path}").spaces) == {"box"}


def test_a_saved_model_is_refused_for_a_prop_that_its_box_never_shows(tmp_path):
    settings = settings_of("vision=bbox")
    controller = Controller(perception := perception_of(settings), Network.of(perception, settings))
    model_file.save(model_file.Model(settings, controller, 0), tmp_path / "model.pt")
    with pytest.raises(InputError, match="pretrained has no class named buoy"):
        model_file.load(tmp_path).controller.prepare_for(settings_of("task=buoy"))


def test_the_box_is_of_the_props_class():
    frames = torch.randint(256, (2, 96, 96, 3), dtype=torch.uint8)
    perception = fitted("task=buoy", "props.buoy.label=dice", "vision=bbox", "vision.weights=pretrained-yolo")
    scores = perception.model(frames).scores[..., perception.model.classes.index("dice")]
    assert torch.equal(perception.detections(frames)[:, 0, 0], scores.amax(1))
