"""MNIST's four IDX files, downloaded if they are absent."""

import gzip
import hashlib
import sys
import urllib.request
import zlib
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple

import numpy as np

from configs.output import atomic
from configs.schema import InputError

RAW = Path("MNIST", "raw")
MIRROR = "https://ossci-datasets.s3.amazonaws.com/mnist/"
MD5 = {
    "train-images-idx3-ubyte.gz": "f68b3c2dcbeaaa9fbdd348bbdeb94873",
    "train-labels-idx1-ubyte.gz": "d53e105ee54ea40749a09fcbcd1e9432",
    "t10k-images-idx3-ubyte.gz": "9fb629c4189551a2d022fa330f9573f3",
    "t10k-labels-idx1-ubyte.gz": "ec29112dd5afa0611ce80d1b7f02629c",
}
VALIDATION_SHARE = 1 / 12  # the last 5,000 of the 60,000 training digits


class Digits(NamedTuple):
    images: np.ndarray  # (N, 28, 28) uint8
    values: np.ndarray  # (N,)


def read_mnist(root: Path) -> dict[str, Digits]:
    """Three disjoint pools of digits: validation is cut from the training file, and test is MNIST's own."""
    train, test = (_read_pair(root / RAW, prefix) for prefix in ("train", "t10k"))
    cut = len(train.values) - max(1, round(len(train.values) * VALIDATION_SHARE))
    return {
        "train": Digits(train.images[:cut], train.values[:cut]),
        "val": Digits(train.images[cut:], train.values[cut:]),
        "test": test,
    }


def _read_pair(folder: Path, prefix: str) -> Digits:
    images = _read_idx(folder / f"{prefix}-images-idx3-ubyte.gz", 3)
    values = _read_idx(folder / f"{prefix}-labels-idx1-ubyte.gz", 1)
    if len(images) != len(values) or len(values) < 2 or values.max() > 9:
        raise InputError(f"the {prefix} images and labels in {folder} do not belong together")
    return Digits(images, values)


def _read_idx(packed: Path, axes: int) -> np.ndarray:
    path = packed.with_suffix("") if packed.with_suffix("").is_file() else packed
    if not path.is_file():
        _download(path)
    try:
        data = gzip.decompress(path.read_bytes()) if path == packed else path.read_bytes()
        magic, *shape = np.frombuffer(data, ">u4", 1 + axes)
        if magic != 0x800 + axes:
            raise ValueError
        return np.frombuffer(data, np.uint8, offset=4 * (1 + axes)).reshape(shape)
    except (EOFError, ValueError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is cut off or not an MNIST file; delete it to download it again") from None


def _download(path: Path) -> None:
    print(f"Downloading {MIRROR}{path.name}", file=sys.stderr)
    try:
        with urllib.request.urlopen(MIRROR + path.name, timeout=30) as reply:
            data = reply.read()
    except (OSError, HTTPException) as error:
        raise InputError(f"cannot download MNIST ({error}); put its four .gz files in {path.parent}") from None
    if hashlib.md5(data, usedforsecurity=False).hexdigest() != MD5[path.name]:
        raise InputError(f"the download of {path.name} is damaged; try again, or put the file in {path.parent}")
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as file:
        file.write(data)
