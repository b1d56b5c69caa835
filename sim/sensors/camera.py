"""A camera, as settings. `sim.render` draws its frames."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from configs.schema import Settings
from sim.quantities import Aspect, Name, Point


class Camera(Settings):
    position: Point
    rotation: Point = (0, 0, 0)  # pitch, yaw and roll on the hull, in degrees; a pitch of 90 looks down
    field_of_view: Annotated[float, Field(ge=5, le=150)]
    aspect: Aspect | None = None  # of the real camera's picture
    near: PositiveFloat


class NamedCamera(Camera):
    name: Name
