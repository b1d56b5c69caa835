"""Speed on one core: the env through Gymnasium, each perception, and the exported controller.

python benchmarks/speed.py
"""

import itertools
import time
from collections.abc import Callable

import gymnasium
import numpy as np
import torch

from agents import model_file
from agents.graph import graph_of
from agents.settings import TRAIN, TrainSettings
from agents.vision import perception_of
from envs.make import env_settings
from perception.eyes import eyes_of
from perception.onnx_runner import session_of
from sim.twin import Twin

GATE = "AUVNav/Gate-v0"
SECONDS = 1.5  # for each figure


def rate(function: Callable[[], object]) -> float:
    """Calls per second."""
    function()
    calls, began = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < SECONDS:
        function()
        calls += 1
    return calls / elapsed


def env_steps(num_envs: int | None, image_size: tuple[int, int] | None) -> float:
    """With random actions, resets included. `num_envs=None` is the single env."""
    actions = itertools.cycle(np.random.default_rng(0).uniform(-1, 1, (256, num_envs or 1, 4)))
    if num_envs:
        batch = gymnasium.make_vec(GATE, num_envs, image_size=image_size, autoreset_mode="SameStep")
        batch.reset(seed=0)
        return num_envs * rate(lambda: batch.step(next(actions)))
    env = gymnasium.make(GATE, image_size=image_size)
    env.reset(seed=0)
    return rate(lambda: any(env.step(next(actions)[0])[2:4]) and env.reset())


def perceived_frames(vision: str, count: int = 64) -> float:
    """As a worker runs it."""
    eyes = eyes_of(
        perception_of(TrainSettings.checked(TRAIN.compose([f"vision={vision}"])).vision), torch.device("cpu")
    )
    twin = Twin(env_settings(), count, eyes.image_size)
    twin.stage(np.arange(count), distractors=True, gate_shown=True)
    inputs = twin.render(), eyes.initial_state.repeat(count, 0), np.zeros(count, bool)
    return count * rate(lambda: eyes.run(*inputs))


def controller_steps() -> float:
    model = model_file.load("pretrained")
    session = session_of(graph_of(model))
    twin = Twin(env_settings(), 1, model.controller.image_size)
    twin.reset(None, 0)
    state = model.controller.initial_state(1).numpy()
    inputs = {"frames": twin.render(), "sensors": twin.state["sensors"], "state": state, "reset": np.zeros(1, bool)}
    return rate(lambda: session.run(None, inputs))


def main() -> None:
    torch.set_num_threads(1)
    for size, num_envs in itertools.product((None, (64, 64), (96, 96), (120, 160), (416, 416)), (None, 64, 2048)):
        if num_envs != 2048 or size != (416, 416):
            print(f"env, image_size={size}, num_envs={num_envs}: {env_steps(num_envs, size):,.0f} steps/s")
    for vision in ("basic", "raw", "bbox", "yolo", "ssdir", "rdir"):
        print(f"vision={vision}: {perceived_frames(vision):,.0f} frames/s")
    print(f"exported controller: {1000 / controller_steps():.3f} ms a step")


if __name__ == "__main__":
    main()
