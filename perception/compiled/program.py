"""Layers as tables of offsets and weights. Sums and upsampling are convolutions too, and joining channels is free."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from perception.compiled import kernel
from perception.compiled.kernel import IMAGE, LANES, PASS, TILE, Tables
from sim.lanes import CACHE_LINE, aligned

KINDS: dict[str, Any] = dict(zip(Tables._fields, (IMAGE, PASS, "i4", "i4", "i4", "u2", "f4", "i4"), strict=True))


@dataclass(frozen=True)
class Map:
    """A feature map in the program's memory, inside a border of zeros that is one pixel wide."""

    channels: np.ndarray  # the offset of each channel's first pixel
    height: int
    width: int
    stride: int = LANES  # from one pixel to the next
    scale: float = 1.0  # what the stored values are still to be multiplied by

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.channels), self.height, self.width

    def pixels(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The offsets of a grid of pixels from the first, row by row."""
        return (rows[:, None] * (self.width + 2) + columns).ravel() * self.stride

    def every_pixel(self) -> np.ndarray:
        return self.pixels(np.arange(self.height), np.arange(self.width))


class Program:
    """Maps uint8 frames (N, H, W, 3) to float32 maps (N, C, rows, columns). Threads may share one."""

    def __init__(
        self, tables: Tables, size: int, frame: tuple[int, ...], shapes: Sequence[tuple[int, int, int]]
    ) -> None:
        self._tables, self._size, self._frame, self._shapes = tables, size, frame, shapes

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_aligned"}

    @cached_property
    def _aligned(self) -> Tables:
        weights = aligned(len(self._tables.weights), np.uint16)
        weights[:] = self._tables.weights
        return Tables(*map(np.array, self._tables))._replace(weights=weights)  # unpickled arrays may be read-only

    def __call__(self, frames: np.ndarray) -> list[np.ndarray]:
        if frames.shape[1:] != self._frame:  # the kernel checks no bounds
            raise ValueError(f"this program takes frames of shape {self._frame}, not {frames.shape[1:]}")
        rows = np.ascontiguousarray(frames).reshape(*frames.shape[:2], -1)
        results = np.empty((len(frames), len(self._tables.exits)), np.float32)
        kernel.run(rows, self._aligned, aligned(self._size, np.uint16), results)
        parts = np.split(results, np.cumsum([math.prod(shape) for shape in self._shapes])[:-1], 1)
        return [part.reshape(-1, *shape) for part, shape in zip(parts, self._shapes, strict=True)]


class Builder:
    """Each method adds a layer and returns its output."""

    def __init__(self, height: int, width: int) -> None:
        self.multiplications = 0  # for one frame
        self.size = CACHE_LINE // 2  # values of memory so far, with room for a tap that starts one value early
        self._height, self._width = height, width
        self._parts = {name: [np.empty(0, kind)] for name, kind in KINDS.items()}

    def image(self, block: Sequence[int], level: float, knee: float) -> Map:
        """The frame as a `kernel.IMAGE`, with pixels in 0..1."""
        start = self._reserve(3 * (self._height + 2) * (self._width + 2))
        self._append("images", [(start, block, level, knee)])
        channels = start + 3 * (self._width + 3) + np.arange(3)
        return Map(channels, self._height, self._width, stride=3, scale=1 if knee else 1 / 255)

    def convolve(
        self, source: Map, weights: np.ndarray, bias: np.ndarray, stride: int, padding: int, slope: float
    ) -> Map:
        """`weights` are (outputs, inputs, k, k), and `padding` is 0 or 1. A `slope` of 0 makes a plain ReLU."""
        side = weights.shape[2]
        rows, columns = (np.arange(-padding, size + padding - side + 1, stride) for size in source.shape[1:])
        self.multiplications += weights.size * len(rows) * len(columns)
        return self._layer(source, weights, bias, rows, columns, slope)

    def add(self, first: Map, second: Map) -> Map:
        return self._gather([first, second], np.arange(first.height), np.arange(first.width))

    def upsample(self, source: Map, factor: int) -> Map:
        return self._gather([source], *(np.arange(size * factor) // factor for size in source.shape[1:]))

    @staticmethod
    def join(maps: Sequence[Map]) -> Map:
        return replace(maps[0], channels=np.concatenate([each.channels for each in maps]))

    def program(self, outputs: Sequence[Map]) -> Program:
        for each in outputs:
            self._append("exits", each.channels[:, None] + each.every_pixel())
        tables = Tables(**{name: np.concatenate(parts) for name, parts in self._parts.items()})
        return Program(tables, self.size, (self._height, self._width, 3), [each.shape for each in outputs])

    def _gather(self, maps: Sequence[Map], rows: np.ndarray, columns: np.ndarray) -> Map:
        """The sum of the maps at some pixels."""
        count = len(maps[0].channels)
        identities = np.tile(np.eye(count), len(maps))[..., None, None]
        return self._layer(self.join(maps), identities, np.zeros(count), rows, columns, slope=1)

    def _layer(
        self, source: Map, weights: np.ndarray, bias: np.ndarray, rows: np.ndarray, columns: np.ndarray, slope: float
    ) -> Map:
        """`rows` and `columns` say where the window's first corner lies for each pixel of the output."""
        count, window = len(weights), np.arange(weights.shape[2])
        area = (len(rows) + 2) * (len(columns) + 2) * LANES
        planes = np.array([self._reserve(area) for _ in range(0, count, LANES)]) + (len(columns) + 3) * LANES
        output = Map((planes[:, None] + np.arange(LANES)).ravel()[:count], len(rows), len(columns))

        # The last tile is filled up with pixels that are computed twice.
        tiled = math.ceil(len(rows) * len(columns) / TILE) * TILE
        pixels = self._append("sources", np.resize(source.pixels(rows, columns), tiled))
        self._append("targets", np.resize(output.every_pixel(), tiled))

        offsets = (source.channels[:, None] + source.pixels(window, window)).ravel()
        pairs, slots = np.unique(offsets // 2, return_inverse=True)
        paired = np.zeros((len(pairs), 2, len(planes) * LANES), np.float32)
        np.add.at(paired[..., :count], (slots, offsets % 2), weights.reshape(count, -1).T * source.scale)
        bias = np.pad(bias, (0, -count % LANES))
        for first in range(0, len(planes), 2):
            channels, own = slice(first * LANES, (first + 2) * LANES), planes[first : first + 2]
            used = paired[..., channels].any((1, 2))
            taps = self._append("taps", 2 * pairs[used])
            factors = self._append("weights", _bfloat16(paired[used][..., channels].swapaxes(1, 2)))
            biases = self._append("bias", bias[channels])
            self._append("passes", [(pixels, taps, factors[0], biases[0], np.resize(own, 2), len(own), slope)])
        return output

    def _reserve(self, values: int) -> int:
        """With room to spare, since a tap reads one value past its own."""
        start, line = self.size, CACHE_LINE // 2
        self.size += (values // line + 1) * line
        return start

    def _append(self, table: str, values: Any) -> tuple[int, int]:
        start = sum(map(len, self._parts[table]))
        self._parts[table].append(np.array(values, KINDS[table]).ravel())
        return start, start + len(self._parts[table][-1])


def _bfloat16(values: np.ndarray) -> np.ndarray:
    return (values.view(np.uint32) + 2**15) >> 16
