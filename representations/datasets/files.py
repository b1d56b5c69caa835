"""Find and read the files that data sets are made of: images, videos and rows of numbers."""

import math
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import imageio_ffmpeg
import numpy as np
from PIL import Image, ImageOps

from configs.schema import InputError

# HEIC is listed so that Pillow refuses a phone's photos by name; otherwise they would be passed over.
IMAGES = frozenset(
    {".avif", ".bmp", ".heic", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)
VIDEOS = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv"})
MAX_PIXELS = 80_000_000
SPLIT_NAME = re.compile(r"(?:^|_)(train|val|test)(?:ing|id|idation)?\d*$", re.IGNORECASE)


def listing(folder: Path) -> list[Path]:
    """A folder's entries with 9 before 10, without hidden files or the litter of a Mac's archives."""

    def natural(path: Path) -> list[tuple[str, int]]:
        return [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d*)", path.name.lower())]

    return sorted((path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))), key=natural)


def folders_under(root: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """`root` and every folder below it, following links but not loops."""
    if (real := root.resolve()) not in above:
        yield root
        for path in listing(root):
            if path.is_dir():
                yield from folders_under(path, above | {real})


def files_in(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    return [path for path in listing(folder) if path.suffix.lower() in suffixes and not path.is_dir()]


def split_of(path: Path, root: Path) -> str | None:
    """The split that a path below `root` names, as in `images/val`, `valid/images` or `instances_train2017`."""
    found = (SPLIT_NAME.search(part) for part in path.relative_to(root).parts)
    return next((match[1].lower() for match in found if match), None)


def read_image(path: Path) -> np.ndarray:
    """(H, W, 3) uint8 RGB, turned as its EXIF says. Alpha is dropped."""
    try:
        with Image.open(path) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip at 255
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            return np.asarray(image.convert("RGBA").convert("RGB") if image.mode == "P" else image.convert("RGB"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the image {path}: {error}") from None


def resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Stretched to (height, width). Boxes are fractions of the image, so they hold as they are."""
    if image.shape[:2] == size:
        return image
    return np.asarray(Image.fromarray(image).resize(size[::-1], Image.Resampling.BILINEAR))


class Video(NamedTuple):
    path: Path
    size: tuple[int, int]  # height, width
    fps: float

    @classmethod
    def open(cls, path: Path) -> "Video":
        try:
            with closing(imageio_ffmpeg.read_frames(str(path.resolve()))) as reader:
                header = next(reader)
        except (OSError, RuntimeError):
            raise InputError(f"cannot read the video {path}") from None
        width, height = header["size"]
        return cls(path, (height, width), header["fps"])

    def images(self) -> Iterator[np.ndarray]:
        """Each stored frame once. imageio's reader would repeat and drop frames, and end quietly on a damaged one."""
        command = [
            imageio_ffmpeg.get_ffmpeg_exe(),
            "-v",
            "error",
            "-nostdin",
            "-xerror",
            "-i",
            str(self.path.resolve()),
        ]
        command += ["-an", "-fps_mode", "passthrough", "-pix_fmt", "rgb24", "-f", "rawvideo", "-"]
        length, count = 3 * math.prod(self.size), 0
        with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as ffmpeg:
            assert ffmpeg.stdout
            while len(pixels := ffmpeg.stdout.read(length)) == length:
                count += 1
                yield np.frombuffer(pixels, np.uint8).reshape(*self.size, 3)
            if ffmpeg.wait() or not count:
                raise InputError(f"the video {self.path} is cut off or damaged after frame {count}")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def read_names(path: Path) -> tuple[str, ...]:
    """Class names, one to a line."""
    return tuple(name for line in read_text(path).splitlines() if (name := line.strip()))


class Row(NamedTuple):
    """One line of a label file."""

    path: Path
    line: int
    values: list[float]

    def refuse(self, reason: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {reason}")

    def integer(self, column: int, name: str, low: int, high: int) -> int:
        value = self.values[column]
        if not (value.is_integer() and low <= value <= high):
            raise self.refuse(f"the {name} must be a whole number from {low} to {high}, not {value:g}")
        return int(value)


def read_rows(path: Path, columns: range, form: str) -> Iterator[Row]:
    """Rows of finite numbers, separated by commas or spaces. `form` describes a good row, for the message."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (text := line.strip().rstrip(", \t")):
            continue
        try:
            values = [float(field) for field in text.split("," if "," in text else None)]
        except ValueError:
            values = []
        row = Row(path, number, values)
        if len(values) not in columns or not all(map(math.isfinite, values)):
            raise row.refuse(f"expected {form}, found {text[:80]!r}")
        yield row
