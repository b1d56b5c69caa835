"""Pictures as RTP H.264, as a vehicle's camera sends them."""

from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from agents.vehicle.ardusub import LOOPBACK
from agents.vehicle.camera import PAYLOAD_TYPE, rtp_address
from configs.schema import InputError

CLOCK = 90_000  # Hz
KEY_INTERVAL = 1.0  # s
# There is no SDP file, so every key frame says what the stream is.
CODEC = {"preset": "ultrafast", "tune": "zerolatency", "crf": "23", "threads": "1"}
CODEC |= {"x264-params": "repeat-headers=1", "forced-idr": "1"}


class Stream:
    def __init__(self, address: str, size: tuple[int, int], fps: float) -> None:
        host, port = rtp_address(address)
        local = f"?localaddr={LOOPBACK}" if host in (LOOPBACK, "localhost") else ""  # it also opens ports of its own
        options = {"payload_type": str(PAYLOAD_TYPE), "rtpflags": "skip_rtcp"}
        try:
            self._container = av.open(f"rtp://{host}:{port}{local}", "w", "rtp", container_options=options)
            stream = self._container.add_stream("libx264", round(fps), CODEC)
            assert isinstance(stream, av.VideoStream)
            (stream.cctx.height, stream.cctx.width), stream.cctx.time_base = size, Fraction(1, CLOCK)
            self._container.start_encoding()
        except av.FFmpegError as error:
            raise InputError(f"cannot send to video={address}: {error.strerror}") from None
        self._stream, self._reformatter = stream, VideoReformatter()
        self._next_key = 0.0

    def send(self, rgb: np.ndarray, seconds: float) -> None:
        frame = self._reformatter.reformat(av.VideoFrame.from_numpy_buffer(rgb, "rgb24"), format="yuv420p", threads=1)
        frame.pts, frame.time_base = round(seconds * CLOCK), Fraction(1, CLOCK)
        if seconds >= self._next_key:  # by the clock, since pictures may be lost or left out
            frame.pict_type, self._next_key = av.video.frame.PictureType.I, seconds + KEY_INTERVAL
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.close()
