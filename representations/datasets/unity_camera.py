"""Labelled frames from the Unity scene's data-collection mode, which gives a box for the gate alone."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from configs.schema import InputError
from envs.make import check_backend, env_settings
from envs.unity.staging import stills
from envs.world import WorldSettings
from representations.datasets.records import SPLITS, Frame, labels_of
from representations.datasets.settings import DataSettings, Rendered


class UnityCamera:
    classes: tuple[str, ...] = ("gate",)

    def __init__(self, dataset: Rendered, settings: DataSettings) -> None:
        if dataset.flight_share or any(getattr(dataset.clips, name) for name in SPLITS):
            raise InputError("backend=unity gives staged stills only; dataset.flight_share and dataset.clips must be 0")
        self._dataset = dataset
        self._env = env_settings().model_copy(
            update={key: getattr(settings, key) for key in (*WorldSettings.model_fields, "backend")}
        )
        check_backend(self._env, 1)

    def staged(self, random: np.random.Generator) -> Iterator[Frame]:
        with closing(stills(self._env, self._dataset.image_size, random)) as stream:
            for image, gate in stream:
                labels = labels_of(gate, [0])
                yield Frame(image, labels.only(labels.boxes[:, 2:].min(1) > self._dataset.min_side))

    def flights(self, random: np.random.Generator) -> Iterator[list[Frame]]:
        return iter(())
