"""Run a model over any amount of footage, a few frames at a time, carrying its memory through each clip."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from configs.schema import InputError
from representations.datasets.files import resized
from representations.datasets.records import Clip, Frame
from representations.models.encoder import Encoder, ObjectLatents
from representations.objects.encoder import ObjectEncoder, Scene

MAX_FRAMES = 40
MAX_BYTES = 2**23  # of the frames in one chunk, at their own size or the model's


class Place(NamedTuple):
    clip: Clip
    number: int  # within the clip, from 0
    frame: Frame


class Chunk(NamedTuple):
    """Consecutive frames, possibly of several clips, as a batch of one."""

    places: list[Place]
    clips: Tensor  # (1, T, H, W, 3) at the model's size
    reset: Tensor  # (1, T)


def chunks(model: Encoder, clips: Iterable[Clip]) -> Iterator[Chunk]:
    """A bidirectional model gets windows of its training length, so its result depends on no other clip."""

    def packed(places: list[Place]) -> Chunk:
        images = np.stack([resized(place.frame.image, model.image_size) for place in places])
        reset = torch.tensor([[place.number == 0 for place in places]], device=model.device)
        return Chunk(places, torch.from_numpy(images)[None].to(model.device), reset)

    least = 3 * model.image_size[0] * model.image_size[1]
    places: list[Place] = []
    everything = (Place(clip, number, frame) for clip in clips for number, frame in enumerate(clip.frames))
    for place in tqdm(everything, unit=" frames", leave=False, delay=2, mininterval=1):
        if model.bidirectional:
            full = place.number % model.clip_length == 0
        else:
            full = len(places) == MAX_FRAMES or sum(max(least, each.frame.image.size) for each in places) > MAX_BYTES
        if full and places:
            yield packed(places)
            places = []
        places.append(place)
    if not places:
        raise InputError("the data holds no frames")
    yield packed(places)


@torch.no_grad()
def observe(model: Encoder, clips: Iterable[Clip]) -> Iterator[tuple[Place, ObjectLatents]]:
    """Every frame with its objects, which have no batch axis and no empty slots."""
    state = model.initial_state(1)
    for chunk in chunks(model, clips):
        objects, state = model.encode_clips(chunk.clips, state, chunk.reset)
        for at, place in enumerate(chunk.places):
            yield place, objects.of_frame(at)


@torch.no_grad()
def scenes(model: ObjectEncoder, clips: Iterable[Clip]) -> Iterator[tuple[Chunk, Scene]]:
    """Every chunk with the scenes in its frames. Frames are shrunk first, so that large ones still fill a chunk."""

    def shrunk(frame: Frame) -> Frame:
        return frame._replace(image=resized(frame.image, model.image_size))

    state = model.initial_state(1)
    for chunk in chunks(model, (clip._replace(frames=map(shrunk, clip.frames)) for clip in clips)):
        scene, state = model.infer(chunk.clips, state, chunk.reset)
        yield chunk, scene
