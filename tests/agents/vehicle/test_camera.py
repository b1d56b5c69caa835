import time
from contextlib import closing
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import psutil
import pytest
from pytest import approx

from agents.fly import FLY
from agents.simulation.scoring import free_addresses
from agents.simulation.stream import Stream
from agents.vehicle import camera
from agents.vehicle.settings import Limits
from agents.vehicle.view import Liveness
from tests.agents.vehicle.rig import Rig

LIMITS = Limits.checked(FLY.compose(complete=False)["limits"])
RANDOM = np.random.default_rng(0)
SCENE = RANDOM.integers(60, 200, (27, 60, 3)).repeat(4, 0).repeat(4, 1)


def through_h264(pictures):
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.height, encoder.width, encoder.pix_fmt, encoder.time_base = 108, 192, "yuv420p", Fraction(1, 25)
    encoder.options = {"preset": "veryfast", "tune": "zerolatency", "g": "10", "crf": "20"}
    for number, picture in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(picture.astype(np.uint8), "rgb24")
        frame.pts = number
        yield from (decoded for packet in encoder.encode(frame) for decoded in decoder.decode(packet))


@pytest.mark.parametrize(
    ("picture", "alive"),
    [
        (lambda n: SCENE[:, min(n, 10) :][:, :192], False),  # key frames and refinement are no change
        (lambda n: SCENE[:, n // 5 :][:, :192], True),  # a slow camera, whose frames are repeated
        (lambda n: SCENE[:, :192] + RANDOM.normal(0, 6, (108, 192, 1)), True),  # a still one, with noise
    ],
)
def test_an_encoded_picture_is_frozen_only_if_its_source_is(picture, alive):
    liveness = Liveness(LIMITS)
    sights = [liveness.after(frame, n) for n, frame in enumerate(through_h264(map(picture, range(45))))]
    assert max(sight.taken - sight.changed for sight in sights[10:]) <= 9 if alive else 7 <= sights[-1].changed <= 11


def test_a_decoder_that_falls_behind_gives_each_picture_its_true_age(monkeypatch):
    """Packets come every 0.1 s, and take 0.15 s each."""
    clock = SimpleNamespace(now=50.0)
    monkeypatch.setattr(camera, "time", SimpleNamespace(monotonic=lambda: clock.now))

    class Slow:
        streams = SimpleNamespace(video=[SimpleNamespace(cctx=SimpleNamespace(), decode=lambda packet: [packet])])
        __enter__ = __exit__ = lambda *_: None

        def demux(self, stream):
            return (SimpleNamespace(pts=700 + n, time_base=0.1, is_corrupt=False) for n in range(10))

    ages = []
    for _, came, _ in camera._decoded(Slow()):
        ages.append(clock.now - came)
        clock.now += 0.15
    assert ages == approx(0.05 * np.arange(10))


def test_colours_arrive_over_loopback_alone_and_a_camera_that_restarts_is_found_again():
    def ports():
        return {each.laddr for each in psutil.Process().net_connections("udp")}

    before, address = ports(), free_addresses()["video"]
    settings = SimpleNamespace(video=address, limits=LIMITS)
    with Rig().running(), closing(camera.Camera(camera.source_of(settings), settings)) as receiver:
        for colour in ((200, 100, 50), (20, 120, 220)):
            with closing(Stream(address, (48, 64), 5)) as stream:
                for number in range(500):
                    stream.send(np.full((48, 64, 3), colour, np.uint8), number / 10)
                    time.sleep(0.02)
                    seen = receiver.newest and receiver.newest.picture.to_ndarray(format="rgb24")[9, 9].tolist()
                    if seen == approx(colour, abs=4):
                        break
                assert seen == approx(colour, abs=4)
                assert {each.ip for each in ports() - before} == {"127.0.0.1"}
