"""The field data set, and what its detectors have that the others lack."""

import math

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from torch.nn import functional
from torch.testing import assert_close

from configs.schema import InputError
from representations.checkpoint import from_plain, to_plain
from representations.datasets import field
from representations.datasets.records import edges_of
from representations.datasets.settings import DataSettings
from representations.datasets.sources import generate
from representations.detectors.contrast import LocalContrast
from representations.generate import ROOT_CONFIG
from representations.models.encoder import Targets
from representations.models.layers import as_images


def test_the_set_is_seeded_and_has_frames_with_and_without_the_gate(settings):
    splits = generate(settings("dataset=field", "dataset.train=160", "dataset.flight_share=0")).splits
    frames, again = list(splits["train"].frames()), list(splits["train"].frames())
    assert_array_equal([frame.image for frame in frames], [frame.image for frame in again])
    assert {frame.image.shape for frame in frames} == {(96, 96, 3)}
    assert 0.55 < np.mean([0 in frame.labels.classes for frame in frames]) < 0.85
    assert min(frame.labels.classes.min(initial=0) for frame in frames) == 0  # props have no label
    assert not np.array_equal(next(splits["val"].frames()).image, frames[0].image)


def test_a_varied_gate_is_drawn_inside_its_box(settings, monkeypatch):
    """The same frames without the gate differ only there, whatever the site's aspect and field of view."""
    clean = "reflection:[0,0],particles:[0,0],blur:[0,0],noise:[0,0],exposure:[0.2,0.2]"
    chosen = "dataset=field", "dataset.train=200", "dataset.flight_share=0", "dataset.varied_share=1"
    split = generate(settings(*chosen, f"dataset.water.optics={{{clean}}}", "dataset.optical_depth=[0.3,0.3]"))
    monkeypatch.setattr(field, "_graded", lambda image, random: image)
    furnish, runs = field._furnish, []
    for shown in (True, False):

        def bare(twin, distance, random, shown=shown):
            furnish(twin, distance, random)
            twin.poses["shown"] = (np.arange(twin.poses.shape[1]) == 0) & shown

        monkeypatch.setattr(field, "_furnish", bare)
        runs.append(list(split.splits["train"].frames()))
    inside = []
    for (image, labels), (empty, _) in zip(*runs, strict=True):
        change = np.abs(image - empty * image.mean() / empty.mean()).max(-1)  # exposure follows the gate a little
        if len(labels.boxes) and (change > 8).any():
            left, top, right, bottom = (edges_of(labels.boxes)[0] * 96 + (-1, -1, 2, 2)).clip(0).astype(int)
            inside.append((change > 8)[top:bottom, left:right].sum() / (change > 8).sum())
    assert len(inside) > 150
    assert np.percentile(inside, 5) == 1


def test_the_world_can_still_be_chosen_and_unity_cannot():
    assert DataSettings.checked(ROOT_CONFIG.compose(["dataset=field", "water=jerlov2"])).water.optics.types == ("II",)
    with pytest.raises(InputError, match="needs backend=twin"):
        DataSettings.checked(ROOT_CONFIG.compose(["dataset=field", "backend=unity"]))


@pytest.mark.parametrize(("model", "varied"), [("pretrained-field", 1), ("pretrained-field-rdir", 0)])
def test_the_shipped_models_still_know_what_the_shader_draws(command, tmp_path, model, varied):
    data = "dataset=field", "dataset.test=160", "dataset.flight_share=0", f"dataset.varied_share={varied}"
    assert command("evaluate", f"model={model}", *data, f"out={tmp_path}")["classes"]["gate"]["ap50"] > 0.85


@pytest.mark.parametrize("size", [(32, 48), (30, 45)])
@pytest.mark.parametrize("training", [True, False])
def test_local_contrast_is_the_squashed_difference_from_enlarged_block_means(frames, size, training):
    images = as_images(frames[:, : size[0], : size[1]])
    levels = 255 * (images - functional.interpolate(functional.avg_pool2d(images, 4), size, mode="bilinear"))
    assert_close(LocalContrast(size, 8).train(training)(images), levels / (levels.abs() + 8), atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["tiny_yolo", "ssd", "yolo"])
@torch.no_grad()
def test_with_local_contrast_the_waters_colour_changes_nothing(untrained, frames, kind):
    model = from_plain(to_plain(untrained(kind, f"++{kind}.network.local_contrast=8")))
    tinted = frames // 2 + torch.tensor([0, 60, 120])
    assert_close(model(tinted).scores, model(frames // 2).scores, atol=1e-4, rtol=0)


@torch.no_grad()
def test_absolute_errors_by_hand(untrained, frames):
    model = untrained("tiny_yolo", "tiny_yolo.network.reach=0.5", "tiny_yolo.network.errors=absolute")
    model.head.weight.zero_()
    model.head.bias.copy_(torch.tensor([math.log(0.25), 0, 0, 0.5, 0.5]))  # confidence 0.2, and each cell's own square
    truth = Targets(torch.tensor([[[0.375 + 0.025, 0.125, 0.16, 0.16]]]), torch.tensor([[0]]))
    losses = {name: value.item() for name, value in model.losses(frames[:1, None], truth).items()}
    overlap = 0.16**2 / 0.25**2
    doubt = -overlap * math.log(0.2) - (1 - overlap) * math.log(0.8)
    expected = {"position": 5 * 0.1, "size": 5 * 4 * 2 * 0.1, "object": doubt, "no_object": -7.5 * math.log(0.8)}
    assert losses == pytest.approx(expected, rel=1e-4)
