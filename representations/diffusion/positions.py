"""The two-dimensional sinusoidal encoding of equation 5.1."""

import torch
from torch import Tensor

LONGEST = 10_000  # the wavelengths run from 2π to about 2π times this, in positions


def sinusoids(positions: Tensor, size: int) -> Tensor:
    """(..., size) the sine and cosine, in turn, of positions (...) at falling frequencies."""
    angles = positions[..., None] * LONGEST ** -(torch.arange(0, size, 2, device=positions.device) / size)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)


def binned(centres: Tensor, bins: int) -> Tensor:
    """The whole numbers, 0 to `bins` - 1, of the cells that hold centres given as fractions of the image."""
    return (centres * bins).floor().clamp(0, bins - 1)


def positional_encoding(centres: Tensor, size: int, bins: int) -> Tensor:
    """(..., size) for centres (..., 2): the first half encodes x and the second y."""
    return sinusoids(binned(centres, bins), size // 2).flatten(-2)
