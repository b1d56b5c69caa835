"""From a player's pictures to the frames that the twin's camera would give."""

import io

import numpy as np
from PIL import Image

from envs.unity.player import Player
from sim.sensors.inertial import ACCELERATION, ATTITUDE_AND_DEPTH, INERTIAL

STILL_DECISIONS = 10  # in motion with the same frame, before a warning
# The least that counts as motion: an acceleration (m/s²), or a change of attitude (degrees) or depth (m).
JOLT, POSE_CHANGE = 0.2, np.array([0.5, 0.5, 0.5, 0.02])


def decode(png: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(png), formats=["PNG"])
    image.load()
    return image


class Camera:
    """One player's front camera. `size` is the height and width of the frames wanted."""

    def __init__(self, player: Player, size: tuple[int, int]) -> None:
        self._player, self._size = player, size
        self._previous, self._pose = np.empty(0, np.uint8), np.zeros(4)
        self._still, self._warned_of_shape = 0, False

    def frame(self, picture: bytes | np.ndarray) -> np.ndarray:
        """From a PNG or RGB pixels. Each new pixel is the mean of those it covers, which keeps a thin post visible."""
        try:
            image = decode(picture) if isinstance(picture, bytes) else Image.fromarray(picture)
        except (OSError, SyntaxError, Image.DecompressionBombError):
            raise self._player.fault("sent a picture that is not a readable PNG") from None
        self._source = image.size
        image = image if image.mode == "RGB" else image.convert("RGB")
        return np.array(image.resize(self._size[::-1], Image.Resampling.BOX, self._window()))

    def fractions(self, edges: np.ndarray) -> np.ndarray:
        """(left, top, right, bottom), from the latest picture's pixels to fractions of its frame."""
        left, top, right, bottom = self._window()
        return (edges - (left, top) * 2) / ((right - left, bottom - top) * 2)

    def _window(self) -> tuple[float, float, float, float]:
        """The twin's pixels are square and its field of view is set by the width, so a wide frame is a middle band."""
        (width, height), (wanted_height, wanted_width) = self._source, self._size
        band = width * wanted_height / wanted_width
        if band > height * 1.01 and not self._warned_of_shape:
            self._warned_of_shape = True
            self._player.warn(
                f"sends pictures {height} px high and {width} wide, which are stretched to {wanted_height} by "
                f"{wanted_width} and so differ from the twin's"
            )
        margin = max(height - band, 0) / 2
        return 0, margin, width, height - margin

    def watch(self, frame: np.ndarray, sensors: np.ndarray) -> None:
        """Warn, once, if the picture stays the same while the vehicle moves."""
        if self._still == STILL_DECISIONS:
            return
        acceleration, pose = INERTIAL.read(sensors, *ACCELERATION), INERTIAL.read(sensors, *ATTITUDE_AND_DEPTH)
        blank = np.array_equal(frame[0, 1:], frame[0, :-1]) and np.array_equal(frame[1:], frame[:-1])
        if not blank and not np.array_equal(frame, self._previous):
            self._still = 0
        elif (np.abs(acceleration) > JOLT).any() or (np.abs(pose - self._pose) > POSE_CHANGE).any():
            self._still += 1
        self._previous, self._pose = frame, pose
        if self._still == STILL_DECISIONS:
            self._player.warn(
                f"sends {'blank' if blank else 'frozen'} frames while the vehicle moves: it needs a display (or Xvfb) "
                "and must not run with -nographics"
            )
