"""What a training run shows and keeps of its course: the bar, TensorBoard, and the learning curve."""

import csv
import io
import sys
import time
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from agents.evaluation.episodes import Episode, mean_terms, summary
from agents.learners import Update
from configs.output import CURVE, atomic

CURVE_POINTS = 200  # over the step budget
WINDOW = 400  # the latest training episodes, which the running figures cover

Point = dict[str, float | None]


class Progress:
    def __init__(self, folder: Path, steps: int, budget: int, seconds: float, curve: Sequence[Point]) -> None:
        """`steps`, `seconds` and `curve` are what a resumed run has behind it."""
        self.steps, self.curve = steps, list(curve)
        self._folder, self._spacing, self._began = folder, budget / CURVE_POINTS, time.monotonic() - seconds
        self._evaluated = ""
        self._recent: deque[Episode] = deque(maxlen=WINDOW)
        # Events past the checkpoint belong to work that was lost.
        self._board = SummaryWriter(str(folder), purge_step=steps + 1 if steps else None, flush_secs=10)
        interval = 0.2 if sys.stderr.isatty() else 10
        self._bar = tqdm(total=budget, initial=steps, unit=" decisions", unit_scale=True, mininterval=interval)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def note_update(self, update: Update) -> None:
        self.steps += update.decisions
        self._recent.extend(update.episodes)
        if self._recent and self.steps >= (self.curve[-1]["steps"] or 0 if self.curve else 0) + self._spacing:
            running = summary(self._recent)
            point = {name: running[name] for name in ("success", "mean_reward", "mean_length")}
            self.curve.append({"steps": self.steps, "seconds": round(self.seconds, 2), **point})
            self._write("episodes", running)
            self._write("reward_terms", mean_terms(self._recent))
            self._write("learner", {**update.scalars, "decisions_per_second": self.steps / self.seconds})
            success = "unknown" if running["success"] is None else f"{running['success']:.0%}"
            self._bar.set_postfix_str(
                f"success {success}, reward {running['mean_reward']:.1f}{self._evaluated}", refresh=False
            )
        self._bar.update(min(self.steps, self._bar.total) - self._bar.n)

    def note_evaluation(self, metrics: Mapping[str, Any]) -> None:
        self._write("evaluation", metrics)
        if metrics["success"] is not None:
            self._evaluated = f", last evaluation {metrics['success']:.0%}"

    def say(self, message: str) -> None:
        self._bar.write(message, sys.stderr)

    def save_curve(self) -> None:
        text = io.StringIO()
        writer = csv.DictWriter(text, ["steps", "seconds", "success", "mean_reward", "mean_length"])
        writer.writeheader()
        writer.writerows(self.curve)
        with atomic(self._folder / CURVE) as file:
            file.write(text.getvalue().encode())

    def close(self) -> None:
        self._bar.close()
        self._board.close()

    def _write(self, group: str, values: Mapping[str, Any]) -> None:
        stages = {f"stage_{number}": share for number, share in enumerate(values.get("stages", ()), 1)}
        for name, value in {**values, **stages}.items():
            if isinstance(value, float):
                self._board.add_scalar(f"{group}/{name}", value, self.steps)
