"""Find the files that data sets are made of, and read an image."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from pydantic import ValidationError

from configs.schema import InputError

# HEIC is listed so that Pillow refuses a phone's photos by name; otherwise they would be passed over.
IMAGES = frozenset(".avif .bmp .dng .heic .heif .jfif .jp2 .jpeg .jpg .mpo .pgm .png .ppm .tif .tiff .webp".split())  # noqa: SIM905
MAX_PIXELS = 80_000_000


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """Without hidden files or the litter of a Mac's archives."""
    with os.scandir(folder) as entries:
        return [entry for entry in entries if not entry.name.startswith((".", "__MACOSX"))]


def _natural(name: str) -> list[tuple[str, int]]:
    """An order in which 9 comes before 10."""
    return [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d*)", name.lower())]


def folders_under(root: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """`root` and every folder below it, following links but not loops."""
    if (real := root.resolve()) not in above:
        yield root
        for name in sorted((entry.name for entry in _entries(root) if entry.is_dir()), key=_natural):
            yield from folders_under(root / name, above | {real})


def files_in(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    endings = tuple(suffixes)
    names = (entry.name for entry in _entries(folder) if entry.name.lower().endswith(endings) and not entry.is_dir())
    return [folder / name for name in sorted(names, key=_natural)]


def files_under(root: Path, suffixes: frozenset[str]) -> list[Path]:
    return [path for folder in folders_under(root) for path in files_in(folder, suffixes)]


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def refusal(path: Path, error: ValidationError) -> InputError:
    """The first thing that is wrong in a JSON file, and where."""
    problem = error.errors()[0]
    return InputError(": ".join(filter(None, (str(path), ".".join(map(str, problem["loc"])), problem["msg"]))))


def read_image(path: Path) -> np.ndarray:
    """(H, W, 3) uint8 RGB, turned as its EXIF says. Alpha is dropped."""
    try:
        with Image.open(path) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith(("I", "F")):  # convert() would clip these to 0..255 without scaling
                image = Image.fromarray(_eight_bit(np.asarray(image)))
            return np.asarray(image.convert("RGBA").convert("RGB") if image.mode == "P" else image.convert("RGB"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the image {path}: {error}") from None


def _eight_bit(grey: np.ndarray) -> np.ndarray:
    """Such files do not say which value is white, so only the usual ranges are taken."""
    low, high = grey.min(), grey.max()
    if grey.dtype.kind == "f":
        white = 1 if high < 2 else 255
        if -0.1 * white <= low and high <= 1.1 * white:  # resampling overshoots a little
            return (grey * (255 / white)).clip(0, 255).round().astype(np.uint8)
    elif low >= 0 and (high == 0 or 2**12 <= high < 2**16):  # less may be a 10- or 12-bit camera's white
        return (grey >> 8).astype(np.uint8)
    raise ValueError(f"its values run from {low:g} to {high:g}, so white is unknown; save it with 8 bits a channel")


def resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Stretched to (height, width). Boxes are fractions of the image, so they hold as they are."""
    if image.shape[:2] == size:
        return image
    return np.asarray(Image.fromarray(image).resize(size[::-1], Image.Resampling.BILINEAR))
