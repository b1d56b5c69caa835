"""The layout of an observation: its keys, and the named fields under each."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from gymnasium import spaces

from configs.schema import InputError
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

    @property
    def further(self) -> tuple[str, ...]:
        """The keys that not every vehicle has."""
        return (*self.cameras[1:], *list(self.readings)[1:])

    def seen_at(self, image_size: tuple[int, int] | None) -> Self:
        """A perception that takes no frames runs once, as if on the front camera."""
        return self if image_size else self._replace(cameras=self.cameras[:1])

    def feature_key(self, camera: str, feature: str) -> str:
        return feature if camera == self.cameras[0] else f"{camera}/{feature}"

    def features(self, of_each: Mapping[str, spaces.Box]) -> dict[str, spaces.Box]:
        """The spaces of all cameras' features, from those of one."""
        return {self.feature_key(camera, name): space for camera in self.cameras for name, space in of_each.items()}

    def check_given_by(self, world: World) -> None:
        """Refuse a vehicle that lacks an input of a model with this layout."""
        if missing := [key for key in self.further if key not in self.of(world).further]:
            raise InputError(
                f"the model was trained with {' and '.join(missing)}, "
                "which this vehicle does not list under vehicle.cameras or vehicle.sensors"
            )

    def space(self, image_size: tuple[int, int] | None) -> spaces.Dict:
        """With no `image_size`, there are no frames."""
        parts: dict[str, spaces.Space] = {
            key: spaces.Box(*np.array([(field.low, field.high) for field in fields], np.float32).T)
            for key, fields in self.readings.items()
        }
        if image_size:
            parts |= {key: spaces.Box(0, 255, (*image_size, 3), np.uint8) for key in self.cameras}
        return spaces.Dict(parts)
