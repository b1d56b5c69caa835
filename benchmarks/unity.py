"""What the Unity adapter costs per decision, against the stand-in player at 416 px.

python -m benchmarks.unity

It counts the CPU time of every thread of this process, so gRPC is in the figure and the player is not.
"""

import os
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from envs.make import build, env_settings
from envs.unity.frames import decode
from tests.unity.stand_in.scene import png_of

PLAYERS = Path(__file__).parents[1] / "tests" / "unity"
WARM_UP, DECISIONS = 20, 300
CIRCLE = np.array([[0.2, 0, -0.05, 0.5]])


def decoding(side: int = 416) -> float:
    """Mean milliseconds to decode one of the stand-in's PNGs. They are uncompressed, so what they show is no matter."""
    png, began = png_of(np.zeros((side, side, 3), np.uint8)), time.process_time()
    for _ in range(DECISIONS):
        decode(png)
    return 1000 * (time.process_time() - began) / DECISIONS


def deciding(protocol: str, side: int) -> float:
    """Mean milliseconds per decision, decoding and resets included."""
    settings = env_settings([f"backend.build={PLAYERS}/{protocol}_player.py"], backend="unity", protocol=protocol)
    with closing(build(settings, 1, (side, side))) as env:
        env.reset(seed=0)
        for decision in range(WARM_UP + DECISIONS):
            if decision == WARM_UP:
                began = time.process_time()
            _, _, terminated, truncated, _ = env.step(CIRCLE)
            if terminated[0] or truncated[0]:
                env.reset()
        return 1000 * (time.process_time() - began) / DECISIONS


def main() -> None:
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # for the stand-in's python
    print("protocol  frame   decoding    adapter")
    for protocol in ("api7", "current"):
        for side in (96, 416):
            png = decoding()
            print(f"{protocol:8} {side:3} px {png:7.2f} ms {deciding(protocol, side) - png:7.2f} ms")


if __name__ == "__main__":
    main()
