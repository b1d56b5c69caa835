"""A prop, as settings: its shapes, and the places on it that a task can name. Lengths are metres in its own frame."""

from typing import Annotated, Self

from pydantic import Field, PositiveFloat, model_validator

from configs.schema import Settings
from sim.quantities import Colour, Name, Point, Range, Size

MAX_SHAPES = 256  # of each kind
MAX_OPENINGS = 8


class Shape(Settings):
    copies: Annotated[int, Field(ge=1, le=64)] = 1  # spread evenly around the prop's y axis


class Pipe(Shape):
    start: Point
    end: Point
    radius: PositiveFloat
    colour: Colour

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.start == self.end:
            raise ValueError("start and end must differ")
        return self


class Plate(Shape):
    """Upright, and seen from -z in the colour `front`. A side with no colour is not drawn."""

    x: Range
    y: Range
    z: float = 0
    round: bool = False
    front: Colour
    back: Colour | None = None


class Quad(Shape):
    """Any flat, convex face. Its corners run clockwise as seen from the front."""

    corners: tuple[Point, Point, Point, Point]
    front: Colour
    back: Colour | None = None


class Spots(Settings):
    """The same round marks on every side of a box. Lengths are shares of the way from a side's middle to its edge."""

    at: Annotated[tuple[tuple[float, float], ...], Field(max_length=16)]
    radius: PositiveFloat
    colour: Colour


class Cuboid(Shape):
    centre: Point
    size: Size
    colour: Colour
    spots: Spots | None = None


class Ball(Shape):
    centre: Point
    radius: PositiveFloat
    colour: Colour


class Zone(Settings):
    """An invisible box."""

    centre: Point
    size: Size


class Opening(Settings):
    """A rectangle in the upright plane through the prop's target."""

    x: Range
    y: Range


class Prop(Settings):
    label: str | None = None  # its class in data sets; by default, its name
    solid: bool = True
    pipes: Annotated[tuple[Pipe, ...], Field(max_length=MAX_SHAPES)] = ()
    plates: Annotated[tuple[Plate, ...], Field(max_length=MAX_SHAPES)] = ()
    quads: Annotated[tuple[Quad, ...], Field(max_length=MAX_SHAPES)] = ()
    boxes: Annotated[tuple[Cuboid, ...], Field(max_length=MAX_SHAPES)] = ()
    balls: Annotated[tuple[Ball, ...], Field(max_length=MAX_SHAPES)] = ()
    target: Point = (0, 0, 0)  # the point that stands for the prop
    points: dict[Name, Point] = Field(default_factory=dict)
    opening: Opening | None = None
    openings: dict[Name, Opening] = Field(default_factory=dict, max_length=MAX_OPENINGS)
    target_zone: Zone | None = None
    miss_zone: Zone | None = None

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return *self.pipes, *self.plates, *self.quads, *self.boxes, *self.balls

    @property
    def apertures(self) -> dict[str, Opening]:
        """What a hull may pass through: `openings`, or `opening`, or else the rectangle that the pipes span."""
        if self.opening:
            return {"opening": self.opening}
        if self.openings or not self.pipes:
            return self.openings
        x, y, _ = zip(*(end for pipe in self.pipes for end in (pipe.start, pipe.end)), strict=True)
        return {"opening": Opening(x=(min(x), max(x)), y=(min(y), max(y)))}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.shapes:
            raise ValueError("a prop needs some pipes, plates, quads, boxes or balls")
        if self.opening and self.openings:
            raise ValueError("give opening or openings, and not both")
        return self
