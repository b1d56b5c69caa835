"""All that the twin simulates, as settings. The values are in `configs/world/`."""

from typing import Annotated, NamedTuple, Self

from pydantic import model_validator

from configs.schema import Settings, closest_of
from sim.props import Prop
from sim.quantities import Name
from sim.scene import Placement, Scene
from sim.sensors.camera import Camera
from sim.vehicles import Box, Rov
from sim.water import Water

ROV_STEP = 0.025  # s


class PlacedProp(NamedTuple):
    name: str | None
    label: str
    prop: Prop
    placement: Placement


class World(Settings):
    scene: Scene
    props: dict[Name, Prop]
    vehicle: Annotated[Box | Rov, closest_of(Box, Rov)]
    camera: Camera
    water: Water

    @property
    def described(self) -> dict[str, Prop]:
        """The props that a scene can place, by their kind."""
        return self.props

    @property
    def placed(self) -> list[PlacedProp]:
        """The scene's props, the named ones first. Every array with an entry for each prop has this order."""
        props = self.described
        return [
            PlacedProp(name, props[kind].label or kind, props[kind], placement)
            for name, kind, placement in self._kinds()
        ]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.label for each in self.placed))

    @property
    def cameras(self) -> dict[str, Camera]:
        """By the key of their frames in an observation, the front one first."""
        return {"image": self.camera, **{f"{camera.name}_image": camera for camera in self.vehicle.cameras}}

    @property
    def aspect(self) -> float | None:
        """Width over height. All cameras' frames have one size, so it is the widest that any of them gives."""
        return max((camera.aspect for camera in self.cameras.values() if camera.aspect), default=None)

    def _kinds(self) -> list[tuple[str | None, str, Placement]]:
        named = [(name, each.kind or name, each) for name, each in self.scene.named.items()]
        return [*named, *((None, each.kind, each) for each in self.scene.objects)]

    @model_validator(mode="after")
    def _describes_its_props(self) -> Self:
        for _, kind, _ in self._kinds():
            if kind not in self.described:
                raise ValueError(f"the scene places {kind}, which is not among the props: {', '.join(self.described)}")
        return self

    @model_validator(mode="after")
    def _stable(self) -> Self:
        if isinstance(self.vehicle, Rov):
            if self.scene.physics_step > ROV_STEP:
                raise ValueError(f"scene.physics_step must be at most {ROV_STEP} for a vehicle's inner loop to hold")
        elif max(self.vehicle.drag, self.vehicle.angular_drag) * self.scene.physics_step >= 1:
            raise ValueError("vehicle.drag and vehicle.angular_drag must be below 1 / scene.physics_step")
        return self
