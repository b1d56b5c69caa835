import pytest
import torch
from torch.nn import functional

from representations.objects.thumbnails import GAIN, Thumbnails


@pytest.mark.parametrize(("size", "grids"), [((32, 64), [(4, 8), (2, 4)]), ((30, 45), [(5, 7), (3, 4)])])
def test_each_cell_gets_the_mean_colours_of_its_quarters(size, grids):
    images = torch.rand(2, 3, *size, generator=torch.Generator().manual_seed(0))
    joined = Thumbnails(size, [(1, *grid) for grid in grids], 2)([torch.ones(2, 1, *grid) for grid in grids], images)
    for level, (rows, columns) in zip(joined, grids, strict=True):
        images = functional.adaptive_avg_pool2d(images, (2 * rows, 2 * columns))
        torch.testing.assert_close(level[:, 1:], functional.pixel_unshuffle(images - 0.5, 2) * GAIN)
