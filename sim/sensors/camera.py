"""A camera, as settings. `sim.render` draws its frames."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from configs.schema import Settings
from sim.quantities import Aspect, Name, Point, RangeOf, ShareRange

MAX_LATENCY = 2  # s
Latency = RangeOf[Annotated[float, Field(ge=0, le=MAX_LATENCY)]]
Deviation = Annotated[float, Field(ge=0, le=30)]


class CameraFaults(Settings):
    """Each is drawn once for an episode: uniformly from a range, or from a normal distribution with this deviation."""

    latency: Latency  # s: a frame's age
    dropout: ShareRange  # the share of frames that are lost, so that the last one is seen again
    rotation: tuple[Deviation, Deviation, Deviation]  # degrees of pitch, yaw and roll
    field_of_view: Annotated[float, Field(ge=0, le=0.3)]  # as a share of it


FAULTLESS = CameraFaults(latency=(0, 0), dropout=(0, 0), rotation=(0, 0, 0), field_of_view=0)


class Camera(Settings):
    position: Point
    rotation: Point = (0, 0, 0)  # pitch, yaw and roll on the hull, in degrees; a pitch of 90 looks down
    field_of_view: Annotated[float, Field(ge=5, le=150)]
    aspect: Aspect | None = None  # of the real camera's picture
    near: PositiveFloat
    # In place of the vehicle's `camera_faults`, for this camera.
    latency: Latency | None = None
    dropout: ShareRange | None = None

    def faults(self, usual: CameraFaults) -> CameraFaults:
        return usual.model_copy(
            update={"latency": self.latency or usual.latency, "dropout": self.dropout or usual.dropout}
        )


class NamedCamera(Camera):
    name: Name
