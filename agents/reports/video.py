"""A video of what the camera saw, with the detector's boxes and the true one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw

from agents.evaluation.episodes import Decision, Episode
from agents.reports.mp4 import write_mp4
from perception.base import Perception

HEIGHT = 384  # pixels that smaller frames are enlarged to
LEAST_CONFIDENCE = 0.25  # of a box that is drawn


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
        height, width, _ = next(iter(self._shots.values()))[0][0].shape
        zoom = max(HEIGHT / height, 1)
        size = 2 * round(width * zoom / 2), 2 * round(height * zoom / 2)  # H.264 needs even sides

        def pictures() -> Iterator[Image.Image]:
            for index, episode in enumerate(episodes):
                for step, (frame, truth) in enumerate(self._shots.get((episode.env, episode.number), ())):
                    caption = f"episode {index}: {episode.outcome}   {step / rate:.1f} s"
                    yield _annotated(frame, size, truth, _detections(perception, frame), caption)

        write_mp4(path, pictures(), size, rate)


@torch.no_grad()
def _detections(perception: Perception | None, frame: np.ndarray) -> np.ndarray:
    if perception is None:
        return np.zeros((0, 5))
    device = next(perception.parameters(), torch.zeros(0)).device
    boxes = perception.detections(torch.from_numpy(frame[None]).to(device))[0].cpu().numpy()
    return boxes[boxes[:, 0] >= LEAST_CONFIDENCE]


def _annotated(
    frame: np.ndarray, size: tuple[int, int], truth: np.ndarray, found: np.ndarray, caption: str
) -> Image.Image:
    image = Image.fromarray(frame).resize(size, Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image)

    def corners(box: np.ndarray) -> list[float]:
        return [*(box[:2] - box[2:] / 2) * size, *(box[:2] + box[2:] / 2) * size]

    if truth[2] > 0:
        draw.rectangle(corners(truth), outline="white")
    for box in found:
        draw.rectangle(corners(box[1:]), outline="yellow", width=2)
        draw.text(np.add(corners(box[1:])[:2], (4, 2)).tolist(), f"{box[0]:.2f}", "yellow")
    draw.text((6, size[1] - 20), caption, "white", font_size=13, stroke_width=1, stroke_fill="black")
    return image
