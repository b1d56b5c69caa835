"""A scene, as settings: the pool, and where vehicle and props stand. The values are in `configs/world/scene/`."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveFloat, model_validator

from configs.schema import Settings
from sim.quantities import Colour, Name, NonNegativeRange, Point, PositiveRange, Range

MAX_PROPS = 256  # in a scene


class Pool(Settings):
    surface: float
    shelf: float
    arc_offset: NonNegativeFloat
    wall: Annotated[tuple[tuple[PositiveFloat, float], ...], Field(min_length=4, max_length=32)]
    bowl_radius: NonNegativeFloat
    bowl_curvature: PositiveFloat
    bridge_half_width: NonNegativeFloat
    colour: Colour

    @model_validator(mode="after")
    def _holds_water(self) -> Self:
        if self.shelf >= self.surface:
            raise ValueError("shelf must lie below surface")
        if self.bowl_radius > self.bowl_curvature:
            raise ValueError("bowl_radius cannot exceed bowl_curvature")
        if any(upper[1] <= lower[1] for lower, upper in pairwise(self.wall)):
            raise ValueError("the heights in wall must rise")
        return self


class Placement(Settings):
    position: Point
    yaw: float
    flip: float
    shift: tuple[Range, Range, Range]
    tilt: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]


class PropPlacement(Placement):
    kind: Name | None = None  # the prop's description; by default, the one with the placement's own name


class ObjectPlacement(Placement):
    kind: Name


class Approach(Settings):
    distance: PositiveRange
    off_axis: Annotated[float, Field(ge=0, lt=90)]
    depth: PositiveRange
    tilt: NonNegativeFloat


class Scatter(Settings):
    radius: NonNegativeRange
    height: Range
    tilt: NonNegativeFloat


class Staging(Settings):
    vehicle: Scatter
    distractors: Scatter


class Scene(Settings):
    """Every other key places a prop under that name, by which a task knows it; null takes an inherited one away."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[Name, PropPlacement | None]

    physics_step: Annotated[float, Field(gt=0, le=0.1)]
    decision_steps: Annotated[int, Field(ge=1, le=1000)]
    friction: NonNegativeFloat
    pool: Pool
    vehicle: Placement
    objects: tuple[ObjectPlacement, ...]  # props with no name
    # These two are around the first named prop.
    staging: Staging
    approach: Approach | None = None

    @property
    def decision_interval(self) -> float:
        return self.physics_step * self.decision_steps

    @property
    def named(self) -> dict[str, PropPlacement]:
        return {name: placement for name, placement in self.__pydantic_extra__.items() if placement}

    @model_validator(mode="before")
    @classmethod
    def _has_no_stray_key(cls, values: Any) -> Any:
        for key, value in values.items() if isinstance(values, Mapping) else ():
            if key not in cls.model_fields and not isinstance(value, Mapping | Placement | None):
                raise ValueError(f"{key} is neither a setting nor the placement of a prop")
        return values

    @model_validator(mode="after")
    def _has_props(self) -> Self:
        if not self.named:
            raise ValueError("it must place at least one prop by name")
        if len(self.named) + len(self.objects) > MAX_PROPS:
            raise ValueError(f"it may place at most {MAX_PROPS} props")
        return self
