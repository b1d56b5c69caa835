"""Frames with their boxes, and reconstruction sheets (figures 3.2 and 4.6)."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor

from representations.models.boxes import corners
from representations.models.encoder import Encoder, ObjectLatents
from representations.models.layers import as_frames
from representations.objects.encoder import ObjectEncoder
from representations.objects.model import ObjectModel

COLOURS = ("#ffd60a", "#ff453a", "#32d74b", "#0a84ff", "#bf5af2", "#ff9f0a", "#64d2ff", "#ff6482", "#ac8e68", "#ffffff")
SHEET_FRAMES = 8
TILE = 192  # pixels across one frame of a sheet
PATCHES = 8  # objects shown under each frame, in two rows
GAP = 2


def _outlined(image: Image.Image, boxes: Tensor, texts: Sequence[str], colours: Sequence[int]) -> Image.Image:
    image = image.copy()
    pen, scale = ImageDraw.Draw(image), max(1, image.width // 400)
    edges = torch.cat(corners(boxes), 1) * torch.tensor(image.size * 2)
    for box, text, index in zip(edges.tolist(), texts, colours, strict=True):
        colour = COLOURS[index % len(COLOURS)]
        pen.rectangle(box, outline=colour, width=scale)
        pen.text((box[0] + 1, max(0, box[1] - 11 * scale)), text, fill=colour, font_size=9 * scale)
    return image


def annotated(image: Image.Image, objects: ObjectLatents, classes: Sequence[str]) -> Image.Image:
    """A copy with one frame's boxes, each with its class and confidence."""
    labels, confidences = objects.label.tolist(), objects.present.tolist()
    texts = [f"{classes[label]} {confidence:.0%}" for label, confidence in zip(labels, confidences, strict=True)]
    return _outlined(image, objects.where, texts, labels)


def numbered(image: Image.Image, objects: ObjectLatents) -> Image.Image:
    """A copy with one frame's boxes, each with the number that edits call it by."""
    numbers = range(len(objects.where))
    return _outlined(image, objects.where, [f"#{number}" for number in numbers], numbers)


def _picture(frame: Tensor, width: int) -> Image.Image:
    """From (H, W, 3) in 0..255."""
    image = Image.fromarray(np.ascontiguousarray(frame.float().round().byte().cpu()))
    return image.resize((width, max(1, width * image.height // image.width)), Image.Resampling.BICUBIC)


def _grid(rows: Sequence[Sequence[Image.Image]]) -> Image.Image:
    heights = [row[0].height + GAP for row in rows]
    page = Image.new("RGB", ((TILE + GAP) * len(rows[0]) - GAP, sum(heights) - GAP), "white")
    for at, row in enumerate(rows):
        for column, tile in enumerate(row):
            page.paste(tile, (column * (TILE + GAP), sum(heights[:at])))
    return page


def _patch_tile(patches: Tensor) -> Image.Image:
    side = 2 * TILE // PATCHES
    tile = Image.new("RGB", (TILE, 2 * side), "#303030")
    for at, patch in enumerate(patches[:PATCHES]):
        row, column = divmod(at, PATCHES // 2)
        tile.paste(_picture(patch.permute(1, 2, 0) * 255, side - 1), (column * side, row * side))
    return tile


def captioned_sheet(rows: Mapping[str, Tensor], marks: Mapping[str, np.ndarray]) -> Image.Image:
    """Named rows of frames (N, H, W, 3). A row that is in `marks` has one of its boxes (N, 4) on each frame."""
    grid = []
    for name, frames in rows.items():
        tiles = [_picture(frame, TILE) for frame in frames]
        for at, box in enumerate(marks.get(name, ())[: len(tiles)]):
            tiles[at] = _outlined(tiles[at], torch.from_numpy(box[None]), [""], [1])
        ImageDraw.Draw(tiles[0]).text((3, 2), name, COLOURS[0], font_size=13, stroke_width=2, stroke_fill="black")
        grid.append(tiles)
    return _grid(grid)


@torch.no_grad()
def sheet(model: Encoder, clips: Tensor, reset: Tensor) -> Image.Image:
    """A column per frame: the input with its boxes and, for an autoencoder, the reconstruction and each object."""
    frames, rows = clips.flatten(0, 1), []
    if isinstance(model, ObjectModel):
        scene, _ = model.infer(clips, model.initial_state(len(clips)), reset)
        objects, drawn = scene.objects, model.decode(scene)
        rows.append([_picture(image.permute(1, 2, 0) * 255, TILE) for image in drawn.images])
        rows.append([_patch_tile(each[shown > 0]) for each, shown in zip(drawn.patches, objects.present, strict=True)])
    elif isinstance(model, ObjectEncoder) and model.can_draw:
        scene, _ = model.infer(clips, model.initial_state(len(clips)), reset)
        objects = scene.objects
        rows.append([_picture(frame, TILE) for frame in as_frames(model.draw(scene))])
    else:
        objects, _ = model.encode_clips(clips, model.initial_state(len(clips)), reset)
    inputs = [annotated(_picture(frame, TILE), objects.of_frame(at), model.classes) for at, frame in enumerate(frames)]
    return _grid([inputs, *rows])
