"""A live video, decoded by a thread of its own that keeps only the newest picture."""

import io
import math
import re
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import av

from agents.vehicle.settings import FlySettings
from agents.vehicle.supervisor import Sight
from agents.vehicle.view import Liveness
from configs.schema import InputError
from representations.datasets.bags import BagTopic
from representations.datasets.video import Video, open_recording

PAYLOAD_TYPE = 96
# FFmpeg would otherwise gather seconds of video before it gives any.
LOW_DELAY = {"probesize": "32", "analyzeduration": "1", "max_delay": "50000", "buffer_size": str(2**22)}
SILENCE = 1.0  # s after which a stream is opened anew, since a camera that restarts begins another
IDLE = 0.004  # s; having waited this long for a packet, the decoder is not behind


class Shot(NamedTuple):
    picture: av.VideoFrame
    sight: Sight
    decoding: float  # s


Pictures = Iterator[tuple[av.VideoFrame, float, float]]  # each with the time at which it came, and its decoding's


def is_recording(video: str) -> bool:
    return "://" not in video and not video.startswith("/dev/video") and not Path(video).is_char_device()


def recording_of(settings: FlySettings) -> Video | BagTopic:
    if not (path := Path(settings.video)).exists():
        raise InputError(f"there is no video at {path}")
    found = {getattr(each, "topic", None): each for each in open_recording(path)}
    if len(found) == 1 and not settings.topic:
        return found.popitem()[1]
    if None in found:
        raise InputError(f"{path} is not a ROS bag, so leave topic= out")
    if settings.topic not in found:
        raise InputError(f"choose a camera of {path} with topic=: {', '.join(map(str, found))}")
    return found[settings.topic]


def rtp_address(video: str) -> tuple[str, int]:
    try:
        if (url := urlsplit(video)).scheme == "rtp" and url.hostname and url.port:
            return url.hostname, url.port
    except ValueError:
        pass
    raise InputError(f"video={video}: H.264 over UDP is given as rtp://HOST:PORT, as in rtp://127.0.0.1:5600")


class Camera:
    def __init__(self, source: Callable[[], Pictures], settings: FlySettings) -> None:
        self.newest: Shot | None = None
        self.began = math.inf  # when the first picture came
        self.trouble = ""  # why the source last failed
        self._liveness, self._closed = Liveness(settings.limits), threading.Event()
        self._thread = threading.Thread(target=self._work, args=(source, is_recording(settings.video)), daemon=True)
        self._thread.start()

    @property
    def sight(self) -> Sight:
        return self.newest.sight if self.newest else Sight()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(3 * SILENCE)

    def _work(self, source: Callable[[], Pictures], once: bool) -> None:
        """If this fails in any other way, the video goes stale, and the supervisor sees that."""
        while not self._closed.is_set():
            try:
                for picture, at, decoding in source():
                    self.began = min(self.began, at)
                    self.newest, self.trouble = Shot(picture, self._liveness.after(picture, at), decoding), ""
                    if self._closed.is_set():
                        return
            except (av.ExitError, TimeoutError):
                continue
            except (av.FFmpegError, InputError) as error:
                self.trouble = getattr(error, "strerror", str(error))
            self._closed.wait(None if once else 0.2)


def source_of(settings: FlySettings) -> Callable[[], Pictures]:
    video = settings.video
    if is_recording(video):
        return partial(_played, recording_of(settings))
    if "://" not in video:
        return lambda: _decoded(av.open(video, format="v4l2"))
    if re.match("rtsps?://", video):
        options = LOW_DELAY | {"rtsp_transport": "tcp"}
        return lambda: _decoded(av.open(video, options=options, timeout=(5 * SILENCE, SILENCE)))
    host, port = rtp_address(video)
    sdp = f"v=0\nc=IN IP4 {host}\nm=video {port} RTP/AVP {PAYLOAD_TYPE}\na=rtpmap:{PAYLOAD_TYPE} H264/90000\n".encode()
    # Without localaddr, FFmpeg listens on every interface.
    options = LOW_DELAY | {"protocol_whitelist": "udp,rtp", "localaddr": host}
    return lambda: _decoded(av.open(io.BytesIO(sdp), "r", "sdp", options, timeout=SILENCE))


def _decoded(container: av.container.InputContainer) -> Pictures:
    """A decoder that cannot keep up reads ever older packets. Their own timestamps then tell when they came."""
    with container:
        if not container.streams.video:
            raise InputError("the stream has no video")
        stream = container.streams.video[0]
        stream.cctx.thread_count = 1  # each further thread holds a frame back
        ready, offset = time.monotonic(), None
        for packet in container.demux(stream):
            came = read = time.monotonic()
            if packet.pts is not None:
                stamp = float(packet.pts * packet.time_base)
                offset = read - stamp if offset is None or read - ready > IDLE else min(offset, read - stamp)
                came = stamp + offset
            try:
                pictures = stream.decode(packet)
            except av.InvalidDataError:  # it began between two key frames, or a packet was lost
                pictures = []
            decoding = time.monotonic() - read
            yield from ((picture, came, decoding) for picture in pictures if not picture.is_corrupt)
            ready = time.monotonic()


def _played(recording: Video | BagTopic) -> Pictures:
    """Once, at its own pace."""
    start = None
    for seconds, rgb in recording.timed():
        start = start or time.monotonic()
        time.sleep(max(start + seconds - time.monotonic(), 0))
        yield av.VideoFrame.from_ndarray(rgb, "rgb24"), start + seconds, 0.0
