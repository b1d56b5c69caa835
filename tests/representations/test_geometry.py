"""Boxes, suppression, the spatial transformer and augmentation."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torchvision.ops import box_convert, nms

from representations.boxes import clipped, corners, iou, squared, suppress
from representations.datasets.store import Batch
from representations.encoder import Targets
from representations.objects.transformer import crop, merge_sorted, merge_weighted
from representations.training.augment import augment

MERGES = pytest.mark.parametrize("merge", [merge_sorted, merge_weighted])
RED, BLUE = torch.eye(3)[[0, 2], :, None, None].expand(2, 3, 4, 4)


def test_box_arithmetic():
    left, middle = torch.tensor([[0.25, 0.5, 0.5, 1.0], [0.5, 0.5, 0.5, 1.0]])
    assert iou(left, middle).item() == pytest.approx(1 / 3)
    assert iou(torch.zeros(4), torch.zeros(4)) == 0
    assert_close(clipped(torch.tensor([0.0, 0.5, 0.4, 0.2])), torch.tensor([0.1, 0.5, 0.2, 0.2]))
    # 20 x 40 pixels of a 200 x 100 image become 40 x 40.
    assert_close(squared(torch.tensor([0.5, 0.5, 0.1, 0.4]), (100, 200)), torch.tensor([0.5, 0.5, 0.2, 0.4]))


@pytest.mark.parametrize("slots", [3, 50])
def test_suppression_agrees_with_torchvision(slots):
    torch.manual_seed(0)
    boxes, scores = torch.rand(20, 40, 4) * 0.5 + 0.2, torch.rand(20, 40)
    for box, score, cells, kept in zip(boxes, scores, *suppress(boxes, scores, slots, 0.45), strict=True):
        assert cells[kept > 0].tolist() == nms(box_convert(box, "cxcywh", "xyxy"), score, 0.45)[:slots].tolist()


@MERGES
def test_a_patch_lands_where_its_box_says(merge):
    patch = torch.rand(1, 1, 3, 4, 4)
    where = torch.tensor([[[12 / 32, 5 / 16, 4 / 32, 4 / 16]]])
    image = merge(patch, where, torch.zeros(1, 1), torch.ones(1, 1), torch.zeros(1, 3, 16, 32))
    expected = torch.zeros(1, 3, 16, 32)
    expected[..., 3:7, 10:14] = patch[:, 0]
    assert_close(image, expected)
    assert_close(crop(image, where, 4), patch)


@MERGES
def test_patches_cover_exactly_their_boxes_at_any_scale(merge):
    torch.manual_seed(0)
    where = torch.rand(50, 1, 4) * 0.9 + 0.02
    image = merge(torch.ones(50, 1, 3, 8, 8), where, torch.randn(50, 1), torch.ones(50, 1), torch.zeros(1, 3, 20, 30))
    assert_close(image.mean((1, 2, 3)), clipped(where)[:, 0, 2:].prod(-1), atol=1e-4, rtol=0)


@MERGES
@pytest.mark.parametrize("depth", [(0.0, 20.0), (20.0, 0.0)])
def test_the_nearer_object_hides_the_farther(merge, depth):
    where = torch.tensor([[[0.25, 0.5, 0.5, 1], [0.5, 0.5, 0.5, 1]]])
    grey = torch.full((1, 3, 8, 8), 0.5)
    image = merge(torch.stack([RED, BLUE])[None], where, torch.tensor([depth]), torch.ones(1, 2), grey)
    shared = BLUE if depth[1] > depth[0] else RED
    expected = torch.stack([RED[:, 0, 0], shared[:, 0, 0], BLUE[:, 0, 0], grey[0, :, 0, 0]], 1)
    assert_close(image[0, :, 4, ::2], expected, atol=1e-3, rtol=0)


def test_the_weighted_merge_is_a_softmax_over_depth():
    where, depth = torch.tensor([[[0.5, 0.5, 1, 1]] * 2]), torch.tensor([[np.log(3), 0]], dtype=torch.float32)
    image = merge_weighted(torch.stack([RED, BLUE])[None], where, depth, torch.ones(1, 2), torch.zeros(1, 3, 4, 4))
    assert_close(image[0, :, 1, 1], torch.tensor([0.75, 0, 0.25]))


@MERGES
def test_an_empty_slot_draws_nothing(merge):
    behind = torch.rand(1, 3, 8, 8)
    where = torch.tensor([[[0.5, 0.5, 1, 1], [0, 0, 0, 0]]])
    assert_close(merge(torch.stack([RED, BLUE])[None], where, torch.zeros(1, 2), torch.zeros(1, 2), behind), behind)


@pytest.mark.parametrize("size", [(60, 80), (30, 40)])
def test_augmented_boxes_stay_on_their_objects_through_a_clip(settings, size):
    off = dict.fromkeys(["blur", "noise", "contrast", "recolour", "ghost"], 0)
    chosen = settings("dataset=mot", "data=.").augment.model_copy(update=off | {"warp": 0.8, "zoom": (0.7, 1.6)})
    clips = torch.zeros(40, 2, 60, 80, 3, dtype=torch.uint8)
    clips[:, :, 20:36, 24:44] = 255
    boxes = torch.tensor([34 / 80, 28 / 60, 20 / 80, 16 / 60]).expand(80, 1, 4)
    torch.manual_seed(0)
    changed, targets = augment(Batch(clips, Targets(boxes, torch.zeros(80, 1, dtype=torch.long))), size, chosen)
    assert torch.equal(changed[:, 0], changed[:, 1])
    assert len(targets.boxes.unique(dim=0)) > 30
    for image, box in zip(changed.flatten(0, 1), targets.boxes[:, 0], strict=True):
        rows, columns = (image[..., 0] > 127).nonzero().T
        drawn = torch.stack([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
        assert_close(torch.cat(corners(box)) * torch.tensor(size[::-1] * 2), drawn.float(), atol=1.6, rtol=0)
