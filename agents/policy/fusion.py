"""The thesis's Vision and Data Processing modules (figure 2.3): features and sensors in, one vector out."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor, nn
from torch.nn import functional

from agents.settings import Policy
from configs.schema import InputError
from envs.observation import Layout
from sim.sensors.fields import Fields

CELLS_WEIGHT = 9  # a moment is this many times the mean over the cells
MAP_WEIGHT = 64  # a feature map of any size enters with the total variance of this many inputs


def dense(inputs: int, widths: Sequence[int]) -> nn.Sequential:
    layers = [(nn.Linear(*sizes), nn.ReLU()) for sizes in pairwise((inputs, *widths))]
    return nn.Sequential(*(module for layer in layers for module in layer))


class Readings(nn.Module):
    """A sensor's fields at about unit scale, with a periodic one as a sine and a cosine so that it has no jump."""

    def __init__(self, fields: Fields) -> None:
        super().__init__()
        columns = [column for column, field in enumerate(fields) for _ in range(1 + field.periodic)]
        self.size, read = len(columns), [fields[column] for column in columns]
        constants = {
            "columns": columns,
            **{name: [float(getattr(field, name)) for field in read] for name in ("scale", "centre", "clip")},
            "periodic": [field.periodic for field in read],
            "phase": [math.pi / 2 * (column in columns[:at]) for at, column in enumerate(columns)],
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(values), persistent=False)

    def forward(self, readings: Tensor) -> Tensor:
        c = dict(self.named_buffers())
        scaled = ((readings.index_select(1, c["columns"]) - c["centre"]) / c["scale"]).clamp(-c["clip"], c["clip"])
        return torch.where(c["periodic"], (scaled + c["phase"]).sin(), scaled)


class Detection(nn.Module):
    """A box's coordinates mean nothing without confidence, so they fade with it."""

    size = 5

    def forward(self, box: Tensor) -> Tensor:
        confidence, centre, size = box.split([1, 2, 2], -1)
        return 2 * confidence * torch.cat([torch.ones_like(confidence), 2 * centre - 1, 2 * size], -1)


class ObjectSet(nn.Module):
    """The same layers for every object, then the greatest value of each unit: slot order cannot matter."""

    def __init__(self, columns: int, width: int) -> None:
        super().__init__()
        self.size = width
        self.detection, self.layers = Detection(), dense(columns, (width, width))

    def forward(self, objects: Tensor) -> Tensor:
        box, latents = objects[..., :5], objects[..., 5:]
        each = self.layers(torch.cat([self.detection(box), latents], -1))
        return (each * box[..., :1]).amax(1)


class FeatureMap(nn.Module):
    """Flat and normalised. With `by_cell`, a map (C, H, W) comes out with each cell's channels side by side."""

    def __init__(self, size: int, by_cell: bool = False) -> None:
        super().__init__()
        self.size, self._by_cell = size, by_cell

    def forward(self, features: Tensor) -> Tensor:
        if self._by_cell:
            return functional.layer_norm(features.permute(0, 2, 3, 1).flatten(1), (self.size,))
        flat = features.flatten(1)
        if self.size <= MAP_WEIGHT:  # a short vector's mean and spread are a good part of what it says
            return flat
        return functional.layer_norm(flat, (self.size,)) * math.sqrt(MAP_WEIGHT / self.size)


class CellMoments(nn.Module):
    """The same two layers for every cell of a map, and then how much of each unit there is, and where.

    What it learns of a thing in one place holds in every other, so it overfits less than a layer over the whole map.
    """

    moments: Tensor

    def __init__(self, shape: Sequence[int], widths: tuple[int, int]) -> None:
        super().__init__()
        channels, rows, columns = shape
        self.first, self.second = nn.Linear(channels, widths[0]), nn.Linear(*widths)
        self.place = nn.Parameter(torch.zeros(rows * columns, widths[0]))
        y, x = torch.meshgrid(torch.linspace(-1.5, 1.5, rows), torch.linspace(-1.5, 1.5, columns), indexing="ij")
        moments = torch.stack([torch.ones_like(x), x, y]).flatten(1) * (CELLS_WEIGHT / (rows * columns))
        self.register_buffer("moments", moments, persistent=False)
        self.size = len(moments) * widths[1]

    def forward(self, cells: Tensor) -> Tensor:
        hidden = self.first(cells.reshape(-1, len(self.place), self.first.in_features))
        units = self.second((hidden + self.place.to(hidden.dtype)).relu_()).relu_()
        return (self.moments @ units).flatten(1)


class Convolutions(nn.Module):
    """The CNN of section 2.2.1."""

    def __init__(self, height: int, width: int, settings: Policy) -> None:
        super().__init__()
        self.size, self.layers = settings.convolution_output, nn.Sequential()
        channels, self.activations = 3, 2 * 3 * height * width  # values that it computes for one frame
        for filters, kernel, stride in settings.convolutions:
            self.layers.extend([nn.Conv2d(channels, filters, kernel, stride), nn.ReLU()])
            channels, height, width = filters, (height - kernel) // stride + 1, (width - kernel) // stride + 1
            if min(height, width) < 1:
                raise InputError("the frames are too small for policy.convolutions")
            self.activations += 2 * channels * height * width
        self.layers.extend([nn.Flatten(), *dense(channels * height * width, [self.size])])

    def forward(self, pixels: Tensor) -> Tensor:
        # The water's colour changes with every episode, and the gate differs from it by a few grey levels.
        # Taking it out row by row is ten times faster than over a last axis of three.
        _, height, width, _ = pixels.shape
        rows = pixels.flatten(2).float()
        water = rows.mean(1).view(-1, width, 3).mean(1).repeat(1, width)
        images = (rows - water[:, None]).mul_(1 / 16).view(-1, height, width, 3)
        return self.layers(images.permute(0, 3, 1, 2))


class Fused(NamedTuple):
    features: Tensor  # (N, D)
    code: Tensor | None  # (N, bottleneck) all that got through of the frames, if there is a bottleneck


class Fusion(nn.Module):
    """`spaces` are the features of one camera. Each camera's get readers of their own."""

    def __init__(self, spaces: Mapping[str, Box], settings: Policy, layout: Layout) -> None:
        super().__init__()
        if taken := spaces.keys() & layout.readings.keys():
            raise InputError(f"the perception may not name a feature '{taken.pop()}', which is a sensor's name")
        direct: dict[str, Readings | Detection] = {key: Readings(fields) for key, fields in layout.readings.items()}
        visual: dict[str, ObjectSet | Convolutions | FeatureMap] = {}
        pooling: dict[str, CellMoments] = {}
        for camera, name in product(layout.cameras, sorted(spaces)):
            if name == "box":
                direct[layout.feature_key(camera, name)] = Detection()
            elif settings.cell_layers and len(shape := spaces[name].shape) == 3 and spaces[name].dtype != np.uint8:
                visual[layout.feature_key(camera, name)] = FeatureMap(math.prod(shape), by_cell=True)
                pooling[layout.feature_key(camera, name)] = CellMoments(shape, settings.cell_layers)
            else:
                visual[layout.feature_key(camera, name)] = _reader(name, spaces[name], settings)
        self.direct, self.visual, self.pooling = nn.ModuleDict(direct), nn.ModuleDict(visual), nn.ModuleDict(pooling)
        size, visual_size = (
            sum(each.size for each in direct.values()),
            sum(each.size for each in (visual | pooling).values()),
        )
        vision_layers = settings.vision_layers if visual_size else ()
        self.vision_layers, visual_size = dense(visual_size, vision_layers), (visual_size, *vision_layers)[-1]
        self.bottleneck = nn.Linear(visual_size, settings.bottleneck) if visual_size and settings.bottleneck else None
        size += self.bottleneck.out_features if self.bottleneck else visual_size
        self.layers = dense(size, settings.layers)
        self.size = (size, *settings.layers)[-1]

    def forward(self, observation: Mapping[str, Tensor]) -> Tensor:
        return self.fuse(self.prepare(observation)).features

    def prepare(self, observation: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """The part with no weights, which training does once for a step and not in every epoch."""
        readers = {**self.direct, **self.visual}
        return {name: observation[name] if _learns(each) else each(observation[name]) for name, each in readers.items()}

    def fuse(self, prepared: Mapping[str, Tensor]) -> Fused:
        parts = [prepared[name] for name in self.direct]
        if self.visual:
            readers = {**self.visual, **self.pooling}
            visual = [each(prepared[name]) if _learns(each) else prepared[name] for name, each in readers.items()]
            seen = self.vision_layers(_joined(visual))
            parts.append(self.bottleneck(seen) if self.bottleneck else seen)
        return Fused(self.layers(_joined(parts)), parts[-1] if self.bottleneck else None)


def _learns(reader: nn.Module) -> bool:
    return isinstance(reader, ObjectSet | Convolutions | CellMoments)


def _joined(parts: Sequence[Tensor]) -> Tensor:
    """In the precision of the last, which is the widest."""
    return torch.cat([part.to(parts[-1].dtype) for part in parts], 1) if len(parts) > 1 else parts[0]


def _reader(name: str, space: Box, settings: Policy) -> ObjectSet | Convolutions | FeatureMap:
    if name == "objects":
        return ObjectSet(space.shape[1], settings.object_width)
    if space.dtype == np.uint8:
        return Convolutions(space.shape[0], space.shape[1], settings)
    return FeatureMap(math.prod(space.shape))
