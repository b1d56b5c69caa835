"""Augmentation moves the boxes with the pixels."""

import pytest
import torch
from torch.testing import assert_close

from representations.datasets.store import Batch
from representations.models.boxes import corners
from representations.models.encoder import Targets
from representations.training.augment import augment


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
