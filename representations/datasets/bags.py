"""The cameras in a ROS 1 or ROS 2 bag, raw or compressed."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from configs.schema import InputError, one_line
from representations.datasets.files import MAX_PIXELS, files_in

ROS1, ROS2, INDEX = frozenset({".bag"}), frozenset({".db3", ".mcap"}), "metadata.yaml"
RAW, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
# Each encoding as FFmpeg names it, and its bytes for a pixel.
ENCODINGS = {
    "rgb8": ("rgb24", 3),
    "bgr8": ("bgr24", 3),
    "8uc3": ("bgr24", 3),
    "rgba8": ("rgba", 4),
    "bgra8": ("bgra", 4),
    **dict.fromkeys(("mono8", "8uc1"), ("gray", 1)),
    **dict.fromkeys(("yuv422", "uyvy"), ("uyvy422", 2)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("yuyv422", 2)),
    **{f"bayer_{order}8": (f"bayer_{order}8", 1) for order in ("rggb", "bggr", "gbrg", "grbg")},
}
DEPTH_MAPS = ("16uc1", "32fc1", "mono16")
TIMED_FRAMES = 30  # from which the frame rate is taken


def bags_in(folder: Path) -> list[Path]:
    """A ROS 2 bag is a folder of parts, and is named here by its index."""
    parts = [folder / INDEX] if is_bag(folder / INDEX) else files_in(folder, ROS2)
    return files_in(folder, ROS1) + parts


def is_bag(path: Path) -> bool:
    index = path / INDEX if path.is_dir() else path
    if index.name == INDEX:
        return index.is_file() and b"rosbag2_bagfile_information" in index.read_bytes()
    return path.suffix.lower() in ROS1 | ROS2


class BagTopic(NamedTuple):
    path: Path
    topic: str
    fps: float  # 0 if it cannot be told

    @classmethod
    def all_in(cls, path: Path) -> list["BagTopic"]:
        """Those with pictures. Depth maps are passed over."""
        path = path.parent if path.name == INDEX else path
        with _reading(path) as bag:
            found = []
            for name, topic in bag.topics.items():
                if topic.msgtype in (RAW, COMPRESSED) and topic.msgcount:
                    _, start, data = next(messages := bag.messages(topic.connections))
                    times = [(stamp - start) / 1e9 for _, stamp, _ in islice(messages, TIMED_FRAMES)]
                    if not _encoding(bag.deserialize(data, topic.msgtype)).startswith(DEPTH_MAPS):
                        found.append(cls(path, name, len(times) / times[-1] if times and times[-1] > 1e-3 else 0))
        if not found:
            raise InputError(f"the bag {path} has no Image or CompressedImage of a camera")
        return found

    @property
    def name(self) -> str:
        bag = self.path.resolve().name if self.path.is_dir() else self.path.stem
        return f"{bag}-{self.topic.strip('/').replace('/', '-')}"

    def images(self) -> Iterator[np.ndarray]:
        return (image for _, image in self.timed())

    def timed(self) -> Iterator[tuple[float, np.ndarray]]:
        """Each frame, with its seconds from the first."""
        with _reading(self.path) as bag:
            start = None
            for connection, stamp, data in bag.messages(bag.topics[self.topic].connections):
                start, message = stamp if start is None else start, bag.deserialize(data, connection.msgtype)
                yield (stamp - start) / 1e9, _raw(message) if connection.msgtype == RAW else _compressed(message)


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    try:  # a bag from before ROS 2 Iron does not describe its messages, and these two have never changed
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as bag:
            yield bag
    except Exception as error:  # rosbags, SQLite, the decompressors and the decoders share no base class
        raise InputError(f"cannot read the bag {path}: {one_line(error)[:300] or 'it is damaged'}") from None


def _encoding(message: Any) -> str:
    return (message.encoding if hasattr(message, "encoding") else message.format).lower()


def _raw(message: Any) -> np.ndarray:
    if _encoding(message) not in ENCODINGS:
        raise ValueError(f"its images are {message.encoding}, and those that can be read are {', '.join(ENCODINGS)}")
    layout, depth = ENCODINGS[_encoding(message)]
    rows = message.data.reshape(message.height, message.step)[:, : message.width * depth]  # a row may be padded
    return _converted(rows.reshape(message.height, message.width * depth), layout, depth)


def _compressed(message: Any) -> np.ndarray:
    try:
        image = Image.open(io.BytesIO(message.data.tobytes()))
    except Image.UnidentifiedImageError:
        raise ValueError(f"an image is not JPEG or PNG, but says that it is '{message.format}'") from None
    if image.width * image.height > MAX_PIXELS or image.mode.startswith(("I", "F")):
        raise ValueError(f"its images have over {MAX_PIXELS:,} pixels, or over 8 bits a channel")
    source = _encoding(message).partition(";")[0]
    if source.startswith("bayer") and image.mode == "L":  # the mosaic itself was compressed
        return _converted(np.asarray(image), *ENCODINGS[source])
    return np.asarray(image.convert("RGB"))


def _converted(rows: np.ndarray, layout: str, depth: int) -> np.ndarray:
    import av

    frame = av.VideoFrame(rows.shape[1] // depth, len(rows), layout)
    np.asarray(frame.planes[0], np.uint8).reshape(len(rows), -1)[:, : rows.shape[1]] = rows
    return np.ascontiguousarray(frame.to_ndarray(format="rgb24"))
