"""Box arithmetic and suppression."""

import pytest
import torch
from torch.testing import assert_close
from torchvision.ops import box_convert, nms

from representations.models.boxes import clipped, iou, squared, suppress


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
