"""Box geometry. A box is (centre x, centre y, width, height) in fractions of the image, y downwards."""

import torch
from torch import Tensor


def corners(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """The top-left and bottom-right corners, each (..., 2)."""
    centre, half = boxes[..., :2], boxes[..., 2:] / 2
    return centre - half, centre + half


def clipped(boxes: Tensor) -> Tensor:
    low, high = (corner.clamp(0, 1) for corner in corners(boxes))
    return torch.cat([(low + high) / 2, high - low], -1)


def squared(boxes: Tensor, image_size: tuple[int, int]) -> Tensor:
    """Each box with its shorter side, in pixels, grown to the longer one."""
    pixels = boxes.new_tensor(image_size[::-1])
    side = (boxes[..., 2:] * pixels).amax(-1, keepdim=True)
    return torch.cat([boxes[..., :2], side / pixels], -1)


def area(boxes: Tensor) -> Tensor:
    return boxes[..., 2] * boxes[..., 3]


def iou(first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union of boxes that broadcast against each other."""
    (low_a, high_a), (low_b, high_b) = corners(first), corners(second)
    sides = (torch.minimum(high_a, high_b) - torch.maximum(low_a, low_b)).clamp(min=0)
    shared = sides[..., 0] * sides[..., 1]
    return shared / (area(first) + area(second) - shared).clamp(min=1e-12)


def cell_centres(features: Tensor) -> Tensor:
    """(rows * columns, 2) the x and y of each cell of an (N, C, rows, columns) map, row by row."""
    y, x = ((torch.arange(int(count), device=features.device) + 0.5) / int(count) for count in features.shape[2:])
    return torch.stack(torch.meshgrid(x, y, indexing="xy"), -1).reshape(-1, 2)


def take(values: Tensor, cells: Tensor) -> Tensor:
    """Rows `cells` (N, K) of `values` (N, cells, D), as (N, K, D)."""
    return values.gather(1, cells[..., None].expand(-1, -1, values.shape[-1]))


def suppress(boxes: Tensor, scores: Tensor, slots: int, overlap: float) -> tuple[Tensor, Tensor]:
    """Greedy non-maximum suppression in a fixed number of tensor operations, so that it batches and exports.

    Args:
        boxes: (N, cells, 4)
        scores: (N, cells), none negative.

    Returns:
        The kept cells and their scores, both (N, slots), best first. Slots left over score 0.
    """
    # One plane per coordinate: the loop then runs over contiguous rows.
    edges = torch.cat(corners(boxes), -1).transpose(1, 2).contiguous()
    left, top, right, bottom = edges.unbind(1)
    areas = area(boxes)
    cells, kept = [], []
    for _ in range(slots):
        score, cell = scores.max(1, keepdim=True)
        cells.append(cell)
        kept.append(score)
        width = torch.minimum(right, right.gather(1, cell)) - torch.maximum(left, left.gather(1, cell))
        height = torch.minimum(bottom, bottom.gather(1, cell)) - torch.maximum(top, top.gather(1, cell))
        shared = width.relu() * height.relu()
        apart = shared <= overlap * (areas + areas.gather(1, cell) - shared)
        scores = (scores * apart).scatter(1, cell, torch.zeros_like(score))
    return torch.cat(cells, 1), torch.cat(kept, 1)
