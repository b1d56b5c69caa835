"""A video of what the camera saw, with the detector's boxes and the true one."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from agents.evaluation.episodes import Decision, Episode
from agents.reports.mp4 import annotated, mp4_writer
from configs.output import atomic
from perception.base import Perception


class VideoRecorder:
    """Pass it to `run_episodes` as `watch`. It keeps the frames of the first `count` episodes."""

    def __init__(self, count: int, num_envs: int) -> None:
        self._count, self._num_envs = count, num_envs
        self._shots: dict[tuple[int, int], list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)

    def __call__(self, decision: Decision) -> None:
        for row in np.flatnonzero(decision.numbers * self._num_envs + decision.envs < self._count):
            truth = decision.info["goal_box"][row] if "goal_box" in decision.info else np.zeros(4)
            shot = decision.observation["image"][row].copy(), truth.copy()
            self._shots[decision.envs[row], decision.numbers[row]].append(shot)

    def write(self, path: Path, episodes: Sequence[Episode], perception: Perception | None, rate: float) -> None:
        with atomic(path) as file, mp4_writer(file, rate) as write:
            for index, episode in enumerate(episodes):
                for step, (frame, truth) in enumerate(self._shots.get((episode.env, episode.number), ())):
                    caption = f"episode {index}: {episode.outcome}   {step / rate:.1f} s"
                    write(annotated(frame, _detections(perception, frame), caption, truth))


@torch.no_grad()
def _detections(perception: Perception | None, frame: np.ndarray) -> np.ndarray:
    if perception is None:
        return np.zeros((0, 5))
    device = next(perception.parameters(), torch.zeros(0)).device
    return perception.detections(torch.from_numpy(frame[None]).to(device))[0].cpu().numpy()
