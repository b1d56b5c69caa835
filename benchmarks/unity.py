"""What the Unity adapter costs per decision, against the stand-in player at 416 px.

python -m benchmarks.unity

It counts the CPU time of every thread of this process, so gRPC is in the figure and the player is not.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

from envs.make import build, env_settings
from envs.unity import frames

PLAYERS = Path(__file__).parents[1] / "tests" / "unity"
WARM_UP, DECISIONS = 20, 300
CIRCLE = np.array([[0.2, 0, -0.05, 0.5]])


@contextmanager
def timed_decoding() -> Iterator[list[float]]:
    """The seconds that each PNG takes."""
    seconds, decode = [], frames.decode

    def timed(png: bytes) -> Image.Image:
        began = time.thread_time()
        image = decode(png)
        seconds.append(time.thread_time() - began)
        return image

    with mock.patch.object(frames, "decode", timed):
        yield seconds


def measure(protocol: str, side: int) -> tuple[float, float]:
    """Mean milliseconds per decision: PNG decoding, and all the rest, resets included."""
    settings = env_settings([f"backend.build={PLAYERS}/{protocol}_player.py"], backend="unity", protocol=protocol)
    with closing(build(settings, 1, (side, side))) as env, timed_decoding() as decoding:
        env.reset(seed=0)
        for decision in range(WARM_UP + DECISIONS):
            if decision == WARM_UP:
                decoding.clear()
                began = time.process_time()
            _, _, terminated, truncated, _ = env.step(CIRCLE)
            if terminated[0] or truncated[0]:
                env.reset()
        total = time.process_time() - began
    return 1000 * sum(decoding) / DECISIONS, 1000 * (total - sum(decoding)) / DECISIONS


def main() -> None:
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # for the stand-in's python
    print("protocol  frame   decoding    adapter")
    for protocol in ("api7", "current"):
        for side in (96, 416):
            decoding, adapter = measure(protocol, side)
            print(f"{protocol:8} {side:3} px {decoding:7.2f} ms {adapter:7.2f} ms")


if __name__ == "__main__":
    main()
