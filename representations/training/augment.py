"""Online augmentation (section 2.3.2): flip, crop and affine warp, blur, contrast, noise; and two for real footage.

Every frame of a clip gets the same change. All draws come from torch's global generator on the CPU.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from representations.datasets.store import Batch
from representations.models.boxes import area, clipped
from representations.models.encoder import Targets
from representations.training.settings import Augmentation

MAX_ZOOM = 6
NEGATIVE_SHARE = 0.25  # of recoloured frames, in which dark and light change places
MIN_KEPT = 0.25  # an object cropped to less than this share of its box loses its label


def fit_size(batch: Batch, size: tuple[int, int]) -> Batch:
    """The batch at the model's size, with no other change."""
    if batch.clips.shape[2:4] == size:
        return batch
    images = functional.interpolate(_images(batch.clips).float(), size, mode="bilinear", antialias=True)
    return batch._replace(clips=_clips(images, batch.clips))


def augment(batch: Batch, size: tuple[int, int], settings: Augmentation) -> Batch:
    """A changed copy of the batch at `size`, in float."""
    count, length = batch.clips.shape[:2]
    boxes, classes = (part.unflatten(0, (count, length)).clone() for part in batch.targets)

    def some(share: float, of: int = count) -> Tensor:
        """A steady number of clips, so that the operators see few shapes and keep their compiled kernels."""
        return torch.randperm(of)[: int(share * of + torch.rand(()))]

    # A batch is in random order, so its first clips are a random choice.
    warped = len(some(settings.warp))
    clips = torch.empty(count, length, *size, 3, device=boxes.device)
    if warped < count:
        clips[warped:] = fit_size(batch._replace(clips=batch.clips[warped:]), size).clips
    if warped:
        matrix, centre = _draw_warps(boxes[:warped, 0], classes[:warped, 0], size, settings)
        clips[:warped] = _warp_clips(batch.clips[:warped], matrix, centre, size)
        moved = _warp_boxes(boxes[:warped], matrix, centre)
        boxes[:warped] = clipped(moved)
        classes[:warped].masked_fill_(area(boxes[:warped]) <= MIN_KEPT * area(moved), -1)

    chosen = some(settings.flip)
    clips[chosen] = clips[chosen].flip(3)
    boxes[chosen, ..., 0] = 1 - boxes[chosen, ..., 0]
    for share, change in (
        (settings.ghost, lambda part: _ghost(part, clips[torch.randint(count, (len(part),))])),
        (settings.recolour, _recolour),
        (settings.blur, _blur),
        (settings.contrast, lambda part: _contrast(part, settings.contrast_range)),
        (settings.noise, lambda part: part + torch.randn_like(part) * _each(part, 0, settings.noise_level)),
    ):
        if len(chosen := some(share)):
            clips[chosen] = change(clips[chosen]).clamp_(0, 255)
    return Batch(clips, Targets(boxes.flatten(0, 1), classes.flatten(0, 1)))


def _images(clips: Tensor) -> Tensor:
    return clips.flatten(0, 1).permute(0, 3, 1, 2)


def _clips(images: Tensor, like: Tensor) -> Tensor:
    return images.permute(0, 2, 3, 1).unflatten(0, like.shape[:2])


def _each(clips: Tensor, low: float, high: float) -> Tensor:
    """One uniform draw per clip, shaped to multiply it."""
    return torch.empty(len(clips), 1, 1, 1, 1).uniform_(low, high).to(clips.device)


def _draw_warps(boxes: Tensor, classes: Tensor, size: tuple[int, int], settings: Augmentation) -> tuple[Tensor, Tensor]:
    """A point p of the new image comes from `matrix` (N, 2, 2) @ p + `centre` (N, 2); images span -1 to 1."""
    count = len(boxes)
    real = classes.cpu() >= 0
    target = boxes.cpu()[torch.arange(count), (torch.rand(real.shape) * real).argmax(1)]
    aimed = real.any(1, keepdim=True) & (torch.rand(count, 1) < settings.aim)
    zoom, height = (
        torch.empty(count, 1).uniform_(*map(math.log, span)).exp() for span in (settings.zoom, settings.aim_height)
    )
    zoom = torch.where(aimed, (height / target[:, 3:]).clamp(1 / MAX_ZOOM, MAX_ZOOM), zoom)
    stretch = settings.stretch ** (torch.rand(count, 1) - 0.5)
    half = torch.cat([stretch, 1 / stretch], 1) / zoom
    angle = (2 * torch.rand(count) - 1) * math.radians(settings.rotation)
    aspect = size[1] / size[0]
    turn = torch.stack([angle.cos(), -angle.sin() / aspect, angle.sin() * aspect, angle.cos()], 1).view(-1, 2, 2)

    room, offset = (1 - half).abs(), 2 * torch.rand(count, 2) - 1
    centre = torch.where(aimed, (2 * target[:, :2] - 1 + 0.8 * offset * half).clamp(-room, room), offset * room)
    return (turn * half[:, None]).to(boxes.device), centre.to(boxes.device)


def _warp_clips(clips: Tensor, matrix: Tensor, centre: Tensor, size: tuple[int, int]) -> Tensor:
    y, x = ((2 * torch.arange(side, device=clips.device) + 1) / side - 1 for side in size)
    across = matrix[:, None, :, 0] * x[:, None] + centre[:, None]  # (N, W, 2)
    down = (matrix[:, None, :, 1] * y[:, None]).repeat(1, 1, len(x))  # (N, H, W * 2)
    grid = (across.flatten(1)[:, None] + down).unflatten(2, (-1, 2)).repeat_interleave(clips.shape[1], 0)
    # Beyond the image is its mean colour: a mirrored border would hold objects with no label.
    images = _images(clips).float()
    warped = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
    outside = torch.maximum(grid[..., 0].abs(), grid[..., 1].abs())[:, None] > 1
    return _clips(torch.where(outside, _mean(images), warped), clips)


def _mean(images: Tensor) -> Tensor:
    return images[..., ::8, ::8].mean((2, 3), keepdim=True)


def _warp_boxes(boxes: Tensor, matrix: Tensor, centre: Tensor) -> Tensor:
    """A box follows the ellipse inside it, because the hull of its turned corners would be too loose."""
    inverse = matrix.inverse()[:, None].transpose(2, 3)
    middle = ((2 * boxes[..., :2] - 1 - centre[:, None, None]) @ inverse + 1) / 2
    return torch.cat([middle, (boxes[..., 2:].square() @ inverse.square()).sqrt()], -1)


def _blur(clips: Tensor) -> Tensor:
    """A three-tap Gaussian with a deviation of up to 0.7 pixels."""
    side = _each(clips, 0, 0.25)
    for axis in (2, 3):
        last = clips.shape[axis] - 1
        padded = torch.cat([clips.narrow(axis, 0, 1), clips, clips.narrow(axis, last, 1)], axis)
        clips = clips * (1 - 2 * side) + (padded.narrow(axis, 0, last + 1) + padded.narrow(axis, 2, last + 1)) * side
    return clips


def _contrast(clips: Tensor, factors: tuple[float, float]) -> Tensor:
    return (clips - 128) * _each(clips, *map(math.log, factors)).exp() + 128


def _recolour(clips: Tensor) -> Tensor:
    """Colours are mixed at random, so that one scene's clothes and ground do not define its objects."""
    mix = torch.randn(len(clips), 3, 3) * 0.6
    mix += (1 - mix.sum(1, keepdim=True)) / 3  # grey stays grey
    mix[torch.rand(len(clips)) < NEGATIVE_SHARE] *= -1
    return ((clips - 128).flatten(1, 3) @ mix.to(clips.device)).view_as(clips) + _each(clips, 88, 168)


def _ghost(clips: Tensor, others: Tensor) -> Tensor:
    """Another frame shows through, turned on its side: new clutter that holds no upright object."""
    turned = functional.interpolate(_images(others).transpose(2, 3), clips.shape[2:4], mode="bilinear")
    return clips + _clips(turned - _mean(turned), clips) * _each(clips, -0.7, 0.7)
