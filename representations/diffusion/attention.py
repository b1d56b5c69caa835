"""Cross-attention that knows where each token lies relative to each latent pixel.

A stock UNet has to discover its own coordinates from the padding at the border, and then learn to compare them with
the encodings of equation 5.1. That takes more steps than a CPU has. Here both come built in, with no new weights.
"""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from representations.models.boxes import cell_centres

CYCLES = 12  # of the fastest rotation, across the image
REACH = (0.08, 0.25)  # the deviations of the first and the last head's window, as fractions of the image
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Placement(NamedTuple):
    """Where the tokens and the pixels of one UNet pass lie, as fractions of the image."""

    tokens: Tensor  # (N, K, 2) x and y. The first token is the background, which lies everywhere.
    present: Tensor  # (N, K) bool
    pixels: dict[int, Tensor]  # (P, 2) for each of the UNet's maps, by its number of pixels P

    @classmethod
    def over(cls, latents: Tensor, levels: int, tokens: Tensor, present: Tensor) -> "Placement":
        """For latents (N, C, rows, columns) in a UNet that halves them, rounding up, between its `levels`."""
        grids = (cell_centres(latents[..., :: 2**level, :: 2**level]) for level in range(levels))
        return cls(tokens, present, {len(grid): grid for grid in grids})


def turns(points: Tensor, pairs: int) -> Tensor:
    """(..., pairs) unit complex numbers for points (..., 2), from plane waves that spiral out to `CYCLES`."""
    index = torch.arange(pairs, device=points.device)
    speed, heading = 2 * math.pi * CYCLES * (index / pairs) ** 1.5, GOLDEN_ANGLE * index
    angles = (points[..., :1] * heading.cos() + points[..., 1:] * heading.sin()) * speed
    return torch.complex(angles.cos(), angles.sin())


def turned(features: Tensor, by: Tensor) -> Tensor:
    """Features (..., 2 * pairs), each pair of them rotated."""
    return torch.view_as_real(torch.view_as_complex(features.float().unflatten(-1, (-1, 2))) * by).flatten(-2)


class RotaryCrossAttention:
    """A diffusers attention processor whose result depends on offsets only, so a moved object is drawn the same.

    Each head looks through a Gaussian window round its pixel. Values are rotated by their token's position, and the
    result back by the pixel's, which makes a token the Fourier series of a picture centred on it.
    """

    def __call__(
        self,
        attention: Any,
        hidden_states: Tensor,
        encoder_hidden_states: Tensor,
        attention_mask: Tensor | None,
        placement: Placement,
    ) -> Tensor:
        def by_head(features: Tensor) -> Tensor:
            """(N, heads, length, width / heads)"""
            return features.unflatten(-1, (attention.heads, -1)).transpose(1, 2)

        pixels, pairs = placement.pixels[hidden_states.shape[1]], attention.inner_dim // 2
        query, key = attention.to_q(hidden_states), attention.to_k(encoder_hidden_states)
        value = turned(attention.to_v(encoder_hidden_states), turns(placement.tokens, pairs))
        # Tokens come before pixels, since a softmax over a short last axis is slow on a CPU.
        logits = by_head(key * attention.scale) @ by_head(query).transpose(2, 3)
        weights = (logits + _windows(placement, pixels, attention.heads)).softmax(2)
        mixed = (weights.transpose(2, 3) @ by_head(value)).transpose(1, 2).flatten(2)
        return attention.to_out[0](turned(mixed, turns(pixels, pairs).conj()))


def _windows(placement: Placement, pixels: Tensor, heads: int) -> Tensor:
    """(N, heads, K, P) what is added to the logits."""
    x, y = (placement.tokens[..., axis, None] - pixels[:, axis] for axis in (0, 1))
    squares = (x * x + y * y).masked_fill(~placement.present[..., None], torch.inf)
    reach = torch.linspace(*REACH, heads, device=pixels.device)
    logits = squares[:, None] * (-0.5 / reach.square())[:, None, None]
    logits[:, :, 0] = -2  # the background counts as two deviations away from every pixel
    return logits
