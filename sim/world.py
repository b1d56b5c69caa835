"""What the twin simulates, as settings. The values are in `configs/world/`."""

from functools import cache
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from configs.compose import Primary
from configs.schema import Settings, closest_of
from sim.quantities import Colour, NonNegativeRange, Point, PositiveRange, Range, Size
from sim.vehicles import Box, Rov
from sim.water import Water

ROV_STEP = 0.025  # s
Kind = Literal["path", "dice", "roulette", "dispenser", "slots"]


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


class SceneObject(Placement):
    kind: Kind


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
    physics_step: Annotated[float, Field(gt=0, le=0.1)]
    decision_steps: Annotated[int, Field(ge=1, le=1000)]
    friction: NonNegativeFloat
    pool: Pool
    vehicle: Placement
    gate: Placement
    objects: Annotated[tuple[SceneObject, ...], Field(max_length=64)]
    staging: Staging
    approach: Approach | None = None

    @property
    def decision_interval(self) -> float:
        return self.physics_step * self.decision_steps


class Zone(Settings):
    centre: Point
    size: Size


class Pipe(Settings):
    start: Point
    end: Point
    radius: PositiveFloat
    colour: Colour

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.start == self.end:
            raise ValueError("start and end must differ")
        return self


class Plate(Settings):
    x: Range
    y: Range
    front: Colour
    back: Colour


class Opening(Settings):
    x: Range
    y: Range


class Gate(Settings):
    target: Point
    target_zone: Zone
    miss_zone: Zone
    pipes: Annotated[tuple[Pipe, ...], Field(min_length=1, max_length=256)]
    plates: Annotated[tuple[Plate, ...], Field(max_length=256)]
    opening: Opening | None = None

    @property
    def aperture(self) -> Opening:
        """What a hull must pass through: `opening`, or else the rectangle that the pipes span."""
        x, y, _ = zip(*(end for pipe in self.pipes for end in (pipe.start, pipe.end)), strict=True)
        return self.opening or Opening(x=(min(x), max(x)), y=(min(y), max(y)))


class Camera(Settings):
    position: Point
    field_of_view: Annotated[float, Field(ge=5, le=150)]
    near: PositiveFloat


class World(Settings):
    """Extend this in a command's settings, and put `world` in its defaults list, to get these groups."""

    scene: Scene
    gate: Gate
    vehicle: Annotated[Box | Rov, closest_of(Box, Rov)]
    camera: Camera
    water: Water

    @model_validator(mode="after")
    def _stable(self) -> Self:
        if isinstance(self.vehicle, Rov):
            if self.scene.physics_step > ROV_STEP:
                raise ValueError(f"scene.physics_step must be at most {ROV_STEP} for a vehicle's inner loop to hold")
        elif max(self.vehicle.drag, self.vehicle.angular_drag) * self.scene.physics_step >= 1:
            raise ValueError("vehicle.drag and vehicle.angular_drag must be below 1 / scene.physics_step")
        return self


@cache
def default_world(*overrides: str) -> World:
    """The default world, after Hydra overrides such as `"water.fog_density=[0.1,0.1]"`."""
    return World.checked(Primary("world", ("world",)).compose(overrides))
