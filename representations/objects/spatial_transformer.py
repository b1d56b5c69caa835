"""The spatial transformer and the two ways to merge patches into a frame.

Boxes are axis-aligned, so resampling is one matrix for rows and one for columns. All of a frame's patches are then
placed by a single matrix product, and no object is ever warped to a full-size image of its own in training.
"""

import torch
from torch import Tensor

DEEPEST = -9  # behind the nearest object. It keeps a far one that is alone at a pixel from vanishing in rounding.


def _tent(positions: Tensor, count: int, spacing: Tensor) -> Tensor:
    """(..., samples, count) linear weights that read `count` pixels at `positions`, anti-aliased when shrinking."""
    distance = (positions[..., None] - (torch.arange(count, device=positions.device) + 0.5)).abs()
    weights = (1 - distance / spacing.clamp(min=1)[..., None]).relu()
    return weights / weights.sum(-1, keepdim=True).clamp(min=1e-6)


def _span(where: Tensor, axis: int, pixels: int) -> tuple[Tensor, Tensor]:
    """Start and length (N, K, 1) of each box along x (0) or y (1), in pixels."""
    length = (where[..., 2 + axis, None] * pixels).clamp(min=1e-3)
    return where[..., axis, None] * pixels - length / 2, length


def placing(where: Tensor, axis: int, pixels: int, size: int) -> Tensor:
    """(N, K, pixels, size): each image pixel from the patch's. A row sums to the share of it that the box covers."""
    start, length = _span(where, axis, pixels)
    edges = torch.arange(pixels, device=where.device) - start
    covered = (torch.minimum(edges + 1, length) - edges.relu()).relu()
    positions = ((edges + 0.5) * size / length).clamp(0.5, size - 0.5)
    return _tent(positions, size, size / length) * covered[..., None]


def _cropping(where: Tensor, axis: int, pixels: int, size: int) -> Tensor:
    """(N, K, size, pixels): each patch pixel from the image's. Beyond the image, its border is repeated."""
    start, length = _span(where, axis, pixels)
    positions = start + (torch.arange(size, device=where.device) + 0.5) * length / size
    return _tent(positions.clamp(0.5, pixels - 0.5), pixels, length / size)


def crop(images: Tensor, where: Tensor, size: int) -> Tensor:
    """What images (N, 3, H, W) show in boxes (N, K, 4), as patches (N, K, 3, size, size)."""
    rows, columns = _cropping(where, 1, images.shape[2], size), _cropping(where, 0, images.shape[3], size)
    strips = torch.einsum("nkph,nchw->nkcpw", rows, images)
    return torch.einsum("nkcpw,nkqw->nkcpq", strips, columns).float()


def _paste(patches: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """(N, 3, H, W) the sum of the placed patches."""
    strips = torch.einsum("nkcpq,nkwq->nkpcw", patches, columns)
    return torch.einsum("nkhp,nkpcw->nchw", rows, strips).float()


def _cover(weights: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """(N, 1, H, W) the weighted sum of the boxes' footprints."""
    with torch.autocast(weights.device.type, enabled=False):
        return ((rows.sum(-1) * weights[..., None]).transpose(1, 2) @ columns.sum(-1))[:, None]


def merge_weighted(patches: Tensor, where: Tensor, depth: Tensor, present: Tensor, behind: Tensor) -> Tensor:
    """Each pixel is the softmax over depth of the objects that cover it (SSDIR).

    Args:
        patches: (N, K, 3, P, P)
        present: (N, K) 1 for an object and 0 for an empty slot.
        behind: (N, 3, H, W) what shows where there is no object.
    """
    height, width = behind.shape[2:]
    rows, columns = placing(where, 1, height, patches.shape[-1]), placing(where, 0, width, patches.shape[-1])
    weights = (depth - depth.detach().amax(1, keepdim=True)).clamp(min=DEEPEST).exp() * present
    opacity = _cover(present, rows, columns).clamp(max=1)
    blend = _paste(patches * weights[..., None, None, None], rows, columns)
    return blend * (opacity / (_cover(weights, rows, columns) + 1e-9)) + behind * (1 - opacity)


def merge_sorted(patches: Tensor, where: Tensor, depth: Tensor, present: Tensor, behind: Tensor) -> Tensor:
    """Objects are painted from the farthest to the nearest (RDIR). The arguments are those of `merge_weighted`."""
    height, width = behind.shape[2:]
    frames = torch.arange(len(patches), device=patches.device)[:, None]
    canvas = behind
    for slot in depth.argsort(dim=1, stable=True).split(1, dim=1):
        box, shown = where[frames, slot], present[frames, slot]
        if shown.any():
            rows, columns = placing(box, 1, height, patches.shape[-1]), placing(box, 0, width, patches.shape[-1])
            painted = _paste(patches[frames, slot] * shown[..., None, None, None], rows, columns)
            canvas = painted + canvas * (1 - _cover(shown, rows, columns))
    return canvas
