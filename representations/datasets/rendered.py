"""The data sets that a simulator renders: that of section 2.3.2, widened with what a vehicle sees in flight."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Protocol

import numpy as np

from configs.schema import InputError
from representations.datasets.field import FieldCamera
from representations.datasets.records import SPLITS, Clip, Dataset, Frame, Split
from representations.datasets.settings import DataSettings, FieldRobosub, Rendered
from representations.datasets.twin_camera import TwinCamera

FOCUS = 0  # the class of the scene's first prop, which is the gate in ours
FLIGHT_STRIDE = 4  # decisions between the stills taken from one flight
POOL = 64  # frames of the commoner kind that wait for one of the other
PATIENCE = 500  # flights


class Camera(Protocol):
    """A back end as a source of labelled frames. Both streams are endless."""

    classes: tuple[str, ...]

    def staged(self, random: np.random.Generator) -> Iterator[Frame]:
        """Unrelated frames from around the gate, some without it and some with distractors."""

    def flights(self, random: np.random.Generator) -> Iterator[list[Frame]]:
        """Episodes, with one frame per decision."""


def generate_rendered(dataset: Rendered, settings: DataSettings) -> Dataset:
    camera: Camera
    if isinstance(dataset, FieldRobosub):
        camera = FieldCamera(dataset, settings)
    elif settings.backend.name == "twin":
        camera = TwinCamera(dataset, settings)
    else:
        from representations.datasets.unity_camera import UnityCamera  # here, so that the twin needs no gRPC

        camera = UnityCamera(dataset, settings)
    fps, splits = 1 / settings.scene.decision_interval, {}
    for stream, name in enumerate(SPLITS):
        stills, clips = getattr(dataset, name), getattr(dataset.clips, name)
        if stills or clips:
            splits[name] = Split(
                partial(_stills, camera, dataset, stills, (settings.seed, stream, 0)) if stills else None,
                partial(_clips, camera, dataset, clips, (settings.seed, stream, 1), fps) if clips else None,
            )
    return Dataset(f"dataset={settings.dataset.name}", camera.classes, splits)


def _stills(camera: Camera, dataset: Rendered, count: int, seed: Sequence[int]) -> Iterator[Frame]:
    staging, flying = np.random.default_rng(seed).spawn(2)
    flown = round(count * dataset.flight_share)
    yield from islice(camera.staged(staging), count - flown)
    yield from islice(_balanced(camera.flights(flying), flying), flown)


def _balanced(flights: Iterator[list[Frame]], random: np.random.Generator) -> Iterator[Frame]:
    """Frames from flights, with and without the gate in turn."""
    pools: dict[bool, deque[Frame]] = {shown: deque(maxlen=POOL) for shown in (True, False)}
    barren = 0
    for flight in flights:
        for frame in flight[random.integers(FLIGHT_STRIDE) :: FLIGHT_STRIDE]:
            pools[FOCUS in frame.labels.classes].append(frame)
        if (barren := barren + 1) > PATIENCE:
            raise InputError(f"{PATIENCE} flights in a row gave no usable view of the gate; set dataset.flight_share=0")
        while all(pools.values()):
            barren = 0
            yield from (pool.popleft() for pool in pools.values())


def _clips(camera: Camera, dataset: Rendered, count: int, seed: Sequence[int], fps: float) -> Iterator[Clip]:
    random, length = np.random.default_rng(seed), dataset.clip_length
    flights = camera.flights(random)
    for index in range(1, count + 1):
        flight = next((each for each in islice(flights, PATIENCE) if len(each) >= length), None)
        if flight is None:
            raise InputError(f"{PATIENCE} flights in a row ended within {length} decisions; lower dataset.clip_length")
        start = random.integers(len(flight) - length + 1)
        yield Clip(f"{index:06d}", flight[start : start + length], fps)
