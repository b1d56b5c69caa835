"""The spatial transformer, and the two ways of merging patches."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from representations.models.boxes import clipped
from representations.objects.spatial_transformer import crop, merge_sorted, merge_weighted

MERGES = pytest.mark.parametrize("merge", [merge_sorted, merge_weighted])
RED, BLUE = torch.eye(3)[[0, 2], :, None, None].expand(2, 3, 4, 4)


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
