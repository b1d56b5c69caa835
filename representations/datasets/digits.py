"""Multi-scale scattered MNIST (section 3.4) and multi-scale moving MNIST (table 4.1).

A digit's side is that of its whole MNIST tile. Its box is tight around the ink, and where digits overlap the
brighter pixel wins.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from representations.datasets.mnist import Digits, read_mnist
from representations.datasets.records import SPLITS, Clip, Dataset, Frame, Split, labels_of
from representations.datasets.settings import MovingDigits, ScatteredDigits

CLASSES = tuple("0123456789")
INK = 32  # the grey level from which a pixel counts as part of a digit


def generate_digits(settings: ScatteredDigits | MovingDigits, root: Path, seed: int) -> Dataset:
    pools, splits = read_mnist(root), {}
    for stream, name in enumerate(SPLITS):
        if count := getattr(settings, name):
            if isinstance(settings, ScatteredDigits):
                splits[name] = Split(stills=partial(_scattered, settings, pools[name], count, (seed, stream)))
            else:
                splits[name] = Split(clips=partial(_moving, settings, pools[name], count, (seed, stream)))
    return Dataset(f"dataset={settings.name}", CLASSES, splits)


def _ink(tile: np.ndarray, side: int) -> np.ndarray:
    """A digit scaled to `side` and cut to its ink."""
    scaled = np.asarray(Image.fromarray(tile).resize((side, side), Image.Resampling.BILINEAR))
    inked = scaled >= min(INK, scaled.max())
    rows, columns = np.flatnonzero(inked.any(1)), np.flatnonzero(inked.any(0))
    return scaled[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def _paint(inks: Sequence[np.ndarray], corners: np.ndarray, values: np.ndarray, size: tuple[int, int]) -> Frame:
    """`corners` is (M, 2): each digit's top row and left column."""
    canvas, edges = np.zeros(size, np.uint8), []
    for ink, (top, left) in zip(inks, corners.round().astype(int), strict=True):
        bottom, right = top + ink.shape[0], left + ink.shape[1]
        np.maximum(canvas[top:bottom, left:right], ink, out=canvas[top:bottom, left:right])
        edges.append((left / size[1], top / size[0], right / size[1], bottom / size[0]))
    return Frame(np.dstack([canvas] * 3), labels_of(edges, values))


def _draw(pool: Digits, how_many: tuple[int, int], random: np.random.Generator) -> Digits:
    chosen = random.integers(len(pool.values), size=random.integers(*how_many, endpoint=True))
    return Digits(pool.images[chosen], pool.values[chosen])


def _extents(inks: Sequence[np.ndarray]) -> np.ndarray:
    return np.reshape([ink.shape for ink in inks], (-1, 2))


def _scattered(settings: ScatteredDigits, pool: Digits, count: int, seed: Sequence[int]) -> Iterator[Frame]:
    """Each digit stands near the middle of its own cell of a grid. Large ones spill over their neighbours."""
    random, size = np.random.default_rng(seed), np.array(settings.image_size)
    for _ in range(count):
        tiles, values = _draw(pool, settings.digits, random)
        inks = [_ink(tile, int(random.integers(*settings.sides, endpoint=True))) for tile in tiles]
        grid = random.choice(settings.grids)
        cells = np.column_stack(np.divmod(random.choice(grid * grid, len(inks), replace=False), grid))
        centres = (cells + 0.5 + random.uniform(-settings.jitter, settings.jitter, cells.shape)) * size / grid
        yield _paint(inks, (centres - _extents(inks) / 2).clip(0, size - _extents(inks)), values, settings.image_size)


def _moving(settings: MovingDigits, pool: Digits, count: int, seed: Sequence[int]) -> Iterator[Clip]:
    random = np.random.default_rng(seed)
    for index in range(count):
        yield Clip(
            f"{index + 1:06d}", list(_bounce(settings, _draw(pool, settings.digits, random), random)), settings.fps
        )


def _bounce(settings: MovingDigits, digits: Digits, random: np.random.Generator) -> Iterator[Frame]:
    count, size = len(digits.values), np.array(settings.image_size)
    sides, periods, amplitudes = (
        random.choice(options, count) for options in (settings.sides, settings.periods, settings.amplitudes)
    )
    velocities = random.uniform(-settings.speed, settings.speed, (count, 2)) * size / settings.fps  # pixels a frame
    centres = None
    for step in range(settings.clip_length):
        swelling = 1 + amplitudes * np.sin(2 * np.pi * step / settings.fps / periods)
        inks = [_ink(tile, max(1, round(side))) for tile, side in zip(digits.images, sides * swelling, strict=True)]
        low, high = _extents(inks) / 2, size - _extents(inks) / 2
        if centres is None:
            centres = random.uniform(low, high)
        else:
            centres = centres + velocities
            out = ((centres < low) & (velocities < 0)) | ((centres > high) & (velocities > 0))
            centres = np.where(out, 2 * centres.clip(low, high) - centres, centres).clip(low, high)
            velocities = np.where(out, -velocities, velocities)
        yield _paint(inks, centres - low, digits.values, settings.image_size)
