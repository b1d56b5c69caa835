"""A camera's frames with their boxes, as H.264."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import BinaryIO

import av
import numpy as np
from PIL import Image, ImageDraw

HEIGHT = 384  # pixels that smaller frames are enlarged to
LEAST_CONFIDENCE = 0.25  # of a box that is drawn
# Each frame is a fragment that is written at once, so whatever part of the file reached the disk plays.
LIVE_FORMAT = {"movflags": "frag_every_frame+empty_moov", "flush_packets": "1"}
LIVE_CODEC = {"crf": "20", "preset": "veryfast", "tune": "zerolatency", "threads": "1", "g": "25"}


@contextmanager
def mp4_writer(file: BinaryIO, rate: float, live: bool = False) -> Iterator[Callable[[Image.Image], None]]:
    """A function that adds a picture. The first one sets the size, whose sides must be even."""
    with av.open(file, "w", "mp4", LIVE_FORMAT if live else {}) as container:
        options = LIVE_CODEC if live else {"crf": "15"}
        stream = container.add_stream("libx264", Fraction(rate).limit_denominator(1000), options)
        assert isinstance(stream, av.VideoStream)

        def write(picture: Image.Image) -> None:
            if not stream.cctx.is_open:
                stream.cctx.width, stream.cctx.height = picture.size
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))

        yield write
        if stream.cctx.is_open:
            container.mux(stream.encode(None))


def annotated(frame: np.ndarray, found: np.ndarray, caption: str, truth: np.ndarray | None = None) -> Image.Image:
    """`found` is (K, 5): a confidence, and then as `truth`, a box's centre and size as fractions of the frame."""
    height, width, _ = frame.shape
    zoom = max(HEIGHT / height, 1)
    size = 2 * round(width * zoom / 2), 2 * round(height * zoom / 2)
    image = Image.fromarray(frame).resize(size, Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image)

    def corners(box: np.ndarray) -> list[float]:
        return [*(box[:2] - box[2:] / 2) * size, *(box[:2] + box[2:] / 2) * size]

    if truth is not None and truth[2] > 0:
        draw.rectangle(corners(truth), outline="white")
    for box in found[found[:, 0] >= LEAST_CONFIDENCE]:
        draw.rectangle(corners(box[1:]), outline="yellow", width=2)
        draw.text(np.add(corners(box[1:])[:2], (4, 2)).tolist(), f"{box[0]:.2f}", "yellow")
    draw.text((6, size[1] - 20), caption, "white", font_size=13, stroke_width=1, stroke_fill="black")
    return image
