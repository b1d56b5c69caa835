"""A camera's calibration, as OpenCV or ROS writes it, and the undistorted view that it gives."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import yaml
from PIL import Image

from configs.schema import InputError, one_line

MAX_BYTES = 2**20
# Each entry's names, in lower case and without underscores.
MATRIX = ("cameramatrix", "k", "mtx")
DISTORTION = ("distortioncoefficients", "distortioncoeffs", "distcoeffs", "distcoeff", "dist", "d")
WIDTH, HEIGHT = ("imagewidth", "width"), ("imageheight", "height")
FISHEYE, PINHOLE = ("equidistant", "fisheye"), ("plumb_bob", "rational_polynomial", "")
SAMPLES = 4  # along each side of a frame's pixel
SLACK = 0.02  # of the picture's side, by which the view may overhang; a principal point is never quite central


class Calibration(NamedTuple):
    path: Path
    matrix: np.ndarray  # (3, 3)
    distortion: np.ndarray  # k1, k2, p1, p2, k3, k4, k5, k6, s1 to s4; or a fisheye's k1 to k4
    fisheye: bool
    size: tuple[float, float] | None  # width and height of the pictures that it was made with

    def pixels(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """(2, ...) column and row at which the ray through (x, y, 1) is seen, with y down."""
        square, k = x * x + y * y, self.distortion
        if self.fisheye:
            angle = np.arctan(radius := np.sqrt(square) + 1e-12)
            stretch = angle * np.polyval([*k[3::-1], 1], angle**2) / radius
            seen = x * stretch, y * stretch
        else:
            stretch = np.polyval([k[4], k[1], k[0], 1], square) / np.polyval([k[7], k[6], k[5], 1], square)
            seen = (
                x * stretch + 2 * k[2] * x * y + k[3] * (square + 2 * x * x) + square * (k[8] + k[9] * square),
                y * stretch + 2 * k[3] * x * y + k[2] * (square + 2 * y * y) + square * (k[10] + k[11] * square),
            )
        return np.tensordot(self.matrix[:2], [*seen, np.ones_like(x)], 1)


class Undistortion:
    """From pictures of one size to the frames of a controller's `layout`."""

    def __init__(self, calibration: Calibration, picture: tuple[int, int], layout: Mapping[str, Any]) -> None:
        self._calibration, self._picture, self._size = calibration, np.array(picture[::-1]), layout["image_size"]
        self._scale = self._scale_to_picture()
        if (places := self._places(trained := layout["field_of_view"])) is None:
            most = next((each for each in range(int(trained), 4, -1) if self._places(each) is not None), None)
            advice = f"train it with camera.field_of_view={most}" if most else "calibrate it again"
            raise InputError(f"the controller needs a wider view than the camera of {calibration.path} has: {advice}")
        # Averaging blocks of pixels first leaves none between the samples, where a thin post could hide.
        self._block = max(round(float(np.median(np.diff(places[0])))), 1)
        columns, rows = np.clip(places, 0, self._picture[:, None, None] - 1).astype(int) // self._block
        self._index = rows * math.ceil(self._picture[0] / self._block) + columns

    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        blocks = np.asarray(Image.fromarray(rgb).reduce(self._block)).reshape(-1, 3)
        return np.asarray(Image.fromarray(blocks.take(self._index, 0)).reduce(SAMPLES))

    def _scale_to_picture(self) -> np.ndarray:
        path, matrix, _, _, size = self._calibration
        scale, picture = self._picture / (size or self._picture), "{} × {}".format(*self._picture)
        if size and abs(scale[0] / scale[1] - 1) > 0.01:
            raise InputError(f"{path} is for pictures of {size[0]:g} × {size[1]:g} px, and the video's are {picture}")
        if (np.abs(matrix[:2, 2] * scale / self._picture - 0.5) > 0.1).any():
            raise InputError(
                f"{path} has its principal point far from the middle of the video's {picture} px; "
                "give the size that it was made with as image_width and image_height"
            )
        return scale

    def _places(self, field_of_view: float) -> np.ndarray | None:
        """(2, rows, columns) where each sample lies, from the picture's corner; None if they do not all fit."""
        height, width = SAMPLES * np.array(self._size)
        step = 2 * math.tan(math.radians(field_of_view) / 2) / width
        x, y = np.meshgrid(*((np.arange(count) + 0.5 - count / 2) * step for count in (width, height)))
        places = (self._calibration.pixels(x, y) + 0.5) * self._scale[:, None, None]
        inside = (np.abs(places / self._picture[:, None, None] - 0.5) <= 0.5 + SLACK).all()
        # Beyond what it was fitted to, a polynomial turns back into the picture.
        unfolded = (np.diff(places[0], axis=1) > 0).all() and (np.diff(places[1], axis=0) > 0).all()
        return places if inside and unfolded else None


def read_calibration(path: Path) -> Calibration:
    """From OpenCV's YAML, XML or JSON, ROS's camera_info YAML, or an echo of a CameraInfo message."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is past the limit of 1 MiB for a calibration")
    try:
        entries = {re.sub(r"[_\s]", "", str(key)).lower(): value for key, value in _parsed(path).items()}
        matrix, distortion = _numbers(entries, MATRIX), _numbers(entries, DISTORTION)
        width, height = _numbers(entries, WIDTH), _numbers(entries, HEIGHT)
        model = str(entries.get("distortionmodel") or "").strip().lower()
        fisheye = model in FISHEYE or str(entries.get("fisheyemodel")).strip().lower() in ("1", "true")
        if matrix is None or distortion is None:
            raise ValueError("it needs camera_matrix and distortion_coefficients")
        if len(matrix) != 9 or matrix[[3, 6, 7, 8]].tolist() != [0, 0, 0, 1] or matrix[[0, 4]].min() <= 0:
            raise ValueError("camera_matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1]")
        if not fisheye and model not in PINHOLE:
            raise ValueError(f"its distortion_model is {model}, and not plumb_bob, rational_polynomial or equidistant")
        if len(distortion) not in (0, 4, 5, 8, 12, 14) or distortion[4 if fisheye else 12 :].any():
            raise ValueError("distortion_coefficients must be 4 numbers for a fisheye, and otherwise 4, 5, 8 or 12")
        size = None if width is None or height is None else (width.item(), height.item())
        if size and min(size) <= 0:
            raise ValueError("image_width and image_height must be positive")
    except (ValueError, RecursionError, yaml.YAMLError, ElementTree.ParseError) as error:
        raise InputError(f"cannot read the calibration {path}: {one_line(error)[:300]}") from None
    return Calibration(path, matrix.reshape(3, 3), np.pad(distortion, (0, 14 - len(distortion))), fisheye, size)


def _parsed(path: Path) -> Mapping[str, Any]:
    """Every value stays text, so OpenCV's tags need no classes."""
    text = path.read_text("utf-8-sig").strip()
    if text.startswith("<"):
        return {each.tag: each.findtext("data", each.text or "") for each in ElementTree.fromstring(text)}
    text = re.sub(r"^%YAML.*", "", text.expandtabs(), flags=re.MULTILINE)  # OpenCV's is no valid directive
    if not isinstance(entries := next(yaml.load_all(text, yaml.BaseLoader), None), dict):
        raise ValueError("it is not YAML, XML or JSON with named entries")
    return entries


def _numbers(entries: Mapping[str, Any], names: tuple[str, ...]) -> np.ndarray | None:
    if (name := next((each for each in names if each in entries), None)) is None:
        return None
    value = entries[name].get("data") if isinstance(entries[name], dict) else entries[name]
    try:
        numbers = np.array(value.split() if isinstance(value, str) else value, float).ravel()
    except (TypeError, ValueError):
        numbers = np.array([np.nan])
    if not np.isfinite(numbers).all():
        raise ValueError(f"its entry '{name}' is not all finite numbers")
    return numbers
