"""From a camera's pictures to the controller's frames, and whether those pictures are alive."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from agents.vehicle import conversions
from agents.vehicle.calibration import Undistortion, read_calibration
from agents.vehicle.settings import FlySettings, Limits
from agents.vehicle.supervisor import Sight
from configs.schema import InputError

# A thumbnail averages blocks of pixels, which takes out most of an encoder's errors, within these widths.
BLOCK, THUMBNAIL_WIDTHS = 8, (40, 96)
FLICKER, MOVED = 4, 12  # frames in a row; grey levels of one of the thumbnail's pixels


class View:
    """Cuts the trained view from a picture, or raises an `InputError` if the camera does not see that much."""

    def __init__(self, settings: FlySettings, layout: Mapping[str, Any]) -> None:
        self._layout, self._field_of_view = layout, settings.field_of_view or layout["field_of_view"]
        self._calibration = read_calibration(settings.calibration) if settings.calibration else None
        self._undistortions: dict[tuple[int, int], Undistortion] = {}
        self._reformatter = VideoReformatter()
        trained = f"the policy sees {layout['field_of_view']:g}° across"
        if settings.calibration:
            self.description = f"{trained}, undistorted by {settings.calibration}"
        elif settings.field_of_view:
            self.description = f"{trained}, of the camera's {settings.field_of_view:g}°"
        else:
            self.description = f"{trained}, and the camera is taken to as well; if not, give field_of_view="

    def __call__(self, picture: av.VideoFrame) -> np.ndarray:
        rgb, size = (
            self._reformatter.reformat(picture, format="rgb24", threads=1).to_ndarray(),
            (picture.height, picture.width),
        )
        if self._calibration:
            if size not in self._undistortions:
                self._undistortions[size] = Undistortion(self._calibration, size, self._layout)
            return self._undistortions[size](rgb)
        try:
            return conversions.frame(rgb, self._field_of_view, self._layout)
        except ValueError as error:
            raise InputError(f"{error}. If the camera sees more than that, give field_of_view=") from None


class Liveness:
    """Follows a stream's pictures, for the supervisor.

    An encoder goes on refining a frozen picture, and draws it anew at each key frame. So a picture counts as changed
    only if some part of it has moved by more than that, or if it flickers steadily, as a sensor's noise does.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits, self._reformatter, self._sight = limits, VideoReformatter(), Sight()
        self._last = self._last_changed = np.empty(0)
        self._flickers: deque[float] = deque(maxlen=FLICKER)  # the times of the latest frames, while they all do

    def after(self, picture: av.VideoFrame, at: float) -> Sight:
        width = int(np.clip(picture.width // BLOCK, *THUMBNAIL_WIDTHS))
        size = width, max(width * picture.height // picture.width, 1)
        grey = self._reformatter.reformat(picture, *size, "gray", interpolation="AREA", threads=1).to_ndarray() / 1
        if grey.shape != self._last.shape:
            self._last = self._last_changed = grey  # a stream that is frozen from the start never counts as alive
        _, changed, lit = self._sight
        self._flickers.append(at)
        if np.abs(grey - self._last).mean() < self._limits.stillness:
            self._flickers.clear()
        if not self._limits.stillness or np.abs(grey - self._last_changed).max() > MOVED:
            changed, self._last_changed = at, grey
        elif len(self._flickers) == FLICKER:  # the later ones may be refinements of the first
            changed, self._last_changed = max(changed, self._flickers[0]), grey
        self._last, self._sight = grey, Sight(at, changed, at if grey.mean() >= self._limits.darkness else lit)
        return self._sight
