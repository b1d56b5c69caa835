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


def measure(protocol: str, side: int) -> tuple[float, float]:
    """Mean milliseconds per decision: PNG decoding, and all the rest, resets included."""
    settings = env_settings([f"backend.build={PLAYERS}/{protocol}_player.py"], backend="unity", protocol=protocol)
    png = png_of(build(env_settings(), 1, (416, 416)).reset(seed=0)[0]["image"][0])  # like the stand-in's own
    seconds = np.zeros((WARM_UP + DECISIONS, 3))
    with closing(build(settings, 1, (side, side))) as env:
        env.reset(seed=0)
        for clock in seconds:
            clock[0] = time.process_time()
            _, _, terminated, truncated, _ = env.step(CIRCLE)
            if terminated[0] or truncated[0]:
                env.reset()
            clock[1] = time.process_time()
            decode(png)  # between the steps, so that it meets caches as cold as the step's own decoding does
            clock[2] = time.process_time()
    step, decoding = 1000 * np.diff(seconds[WARM_UP:]).mean(0)
    return decoding, step - decoding


def main() -> None:
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # for the stand-in's python
    print("protocol  frame   decoding    adapter")
    for protocol in ("api7", "current"):
        for side in (96, 416):
            decoding, adapter = measure(protocol, side)
            print(f"{protocol:8} {side:3} px {decoding:7.2f} ms {adapter:7.2f} ms")


if __name__ == "__main__":
    main()
