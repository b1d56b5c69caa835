"""Speed on one core at many sizes: the env through Gymnasium, each perception, and the exported controller.

python benchmarks/speed.py
"""

import itertools

import numpy as np
import torch

from agents import model_file
from agents.policy.onnx_graph import graph_of
from agents.policy.vision import perception_of
from agents.settings import TRAIN, TrainSettings
from benchmarks.measuring import rates
from benchmarks.objects import encoding
from benchmarks.simulators import staged, stepping
from perception.onnx_forward import session_of
from perception.runners import runner_of
from sim.sensors.inertial import INERTIAL

SECONDS = 1  # for each figure


def perceived_frames(vision: str) -> float:
    """As a worker runs it."""
    perception = perception_of(TrainSettings.checked(TRAIN.compose([f"vision={vision}"])))
    return rates(SECONDS, encoding(runner_of(perception, torch.device("cpu")).forward, perception))[0]


def controller_steps() -> float:
    model = model_file.load("pretrained")
    session, state = session_of(graph_of(model)), model.controller.initial_state(1).numpy()
    frames, sensors = staged(1, model.controller.image_size), np.zeros((1, len(INERTIAL)), np.float32)
    inputs = {"frames": frames, "sensors": sensors, "state": state, "reset": np.zeros(1, bool)}
    return rates(SECONDS, lambda: len(session.run(None, inputs)[0]))[0]


def main() -> None:
    torch.set_num_threads(1)
    for size, num_envs in itertools.product((None, (64, 64), (96, 96), (120, 160), (416, 416)), (None, 1, 64, 2048)):
        (rate,) = rates(SECONDS, stepping(num_envs, size))
        print(f"env, image_size={size}, num_envs={num_envs}: {rate:,.0f} steps/s")
    for vision in ("basic", "raw", "bbox", "yolo", "ssdir", "rdir"):
        print(f"vision={vision}: {perceived_frames(vision):,.0f} frames/s")
    print(f"exported controller: {1000 / controller_steps():.3f} ms a step")


if __name__ == "__main__":
    main()
