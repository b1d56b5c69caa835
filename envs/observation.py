"""The layout of an observation: its keys, and the named fields under each."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from gymnasium import spaces

from sim.sensors.fields import Fields
from sim.sensors.inertial import INERTIAL
from sim.world import World


class Layout(NamedTuple):
    cameras: tuple[str, ...] = ("image",)  # the keys of frames, the front camera's first
    readings: Mapping[str, Fields] = {"sensors": INERTIAL}

    @classmethod
    def of(cls, world: World) -> Self:
        listed: dict[str, Fields] = {sensor.kind: sensor.fields for sensor in world.vehicle.sensors}
        return cls(tuple(world.cameras), {**cls().readings, **listed})

    def space(self, image_size: tuple[int, int] | None) -> spaces.Dict:
        """With no `image_size`, there are no frames."""
        parts: dict[str, spaces.Space] = {
            key: spaces.Box(*np.array([(field.low, field.high) for field in fields], np.float32).T)
            for key, fields in self.readings.items()
        }
        if image_size:
            parts |= {key: spaces.Box(0, 255, (*image_size, 3), np.uint8) for key in self.cameras}
        return spaces.Dict(parts)
