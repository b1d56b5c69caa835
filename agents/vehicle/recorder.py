"""A flight's log, video and messages. A thread of its own writes them, so no slow disk or terminal holds the sticks."""

import os
import queue
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from agents.reports.files import TRAJECTORIES, VIDEO, cell
from agents.reports.mp4 import annotated, mp4_writer
from agents.vehicle.controller import ExportedController
from agents.vehicle.conversions import ManualControl
from agents.vehicle.supervisor import Stop

EVENTS, TELEMETRY = "events.log", "telemetry.tlog"
LOGS = TRAJECTORIES, EVENTS, TELEMETRY, VIDEO
ACTION, STOPPED = "action_", "stopped"


class Decision(NamedTuple):
    seconds: float  # since the first
    frame: np.ndarray
    readings: Mapping[str, float]
    action: np.ndarray
    done: float
    frame_age: float = 0.0  # s from its arrival until it was taken
    latency: float = 0.0  # s that it took to decode, and from being taken until the command went out
    sticks: ManualControl | None = None


class Recorder:
    """Each decision and event is on the disk, past every cache, before the next is written."""

    def __init__(self, folder: Path, controller: ExportedController) -> None:
        self._controller, self._stack, self.decisions = controller, ExitStack(), 0
        self._files: dict[str, BinaryIO] = {
            name: self._stack.enter_context((folder / name).open("xb")) for name in LOGS
        }
        self._film = self._stack.enter_context(mp4_writer(self._files[VIDEO], 1 / controller.interval, live=True))
        if os.name == "posix":  # a new file's name is part of its folder, and the folder's of its parent
            for each in (folder, folder.resolve().parent):
                self._stack.callback(os.close, descriptor := os.open(each, os.O_RDONLY))
                os.fsync(descriptor)
        self._jobs: queue.Queue[Callable[[], object]] = queue.Queue()
        self.stop: Stop | None = None
        self._failure: Exception | None = None
        threading.Thread(target=self._work, daemon=True).start()

    def say(self, text: str) -> None:
        self._jobs.put(partial(self._write_event, datetime.now().astimezone(), text))

    def stopped(self, stop: Stop) -> None:
        self.stop = stop
        self.say(f"{STOPPED} ({stop.rule}): {stop.reason}")

    def keep(self, message: bytes) -> None:
        self._jobs.put(partial(self._files[TELEMETRY].write, message))

    def add(self, decision: Decision) -> None:
        self._jobs.put(partial(self._write_decision, self.decisions, decision))
        self.decisions += 1

    def check(self, wait: bool = False) -> None:
        """Raise what went wrong in writing, such as a full disk."""
        if wait:
            self._jobs.join()
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._jobs.put(self._stack.close)
        self.check(wait=True)

    def _work(self) -> None:
        while True:
            job = self._jobs.get()
            try:
                job()
            except Exception as error:
                self._failure = self._failure or error
            self._jobs.task_done()
            if job == self._stack.close:
                return

    def _write_event(self, at: datetime, text: str) -> None:
        self._files[EVENTS].write(f"{at.isoformat(timespec='milliseconds')} {text}\n".encode(errors="replace"))
        self._sync(EVENTS, TELEMETRY)
        with suppress(OSError):  # the terminal may be gone
            print(text, flush=True)

    def _write_decision(self, step: int, decision: Decision) -> None:
        boxes = self._controller.boxes(decision.frame)
        actions = dict(zip(self._controller.layout["actions"], decision.action.tolist(), strict=True))
        row = {
            "step": step,
            "seconds": decision.seconds,
            **decision.readings,
            **{ACTION + name: value for name, value in actions.items()},
            "done": decision.done,
            "confidence": float(boxes[:, 0].max()) if len(boxes) else np.nan,
            **{f"stick_{axis}": getattr(decision.sticks, axis, None) for axis in ManualControl._fields},
            "frame_age_ms": 1000 * decision.frame_age,
            "latency_ms": 1000 * decision.latency,
        }
        values = ",".join("" if (shown := cell(value)) is None else str(shown) for value in row.values())
        self._files[TRAJECTORIES].write(((",".join(row) + "\n") * (step == 0) + values + "\n").encode())
        caption = "  ".join([f"{decision.seconds:.1f} s", *(f"{name} {value:+.2f}" for name, value in actions.items())])
        self._film(annotated(decision.frame, boxes, caption))
        self._sync(TRAJECTORIES, TELEMETRY, VIDEO)

    def _sync(self, *names: str) -> None:
        for name in names:
            self._files[name].flush()
            os.fsync(self._files[name].fileno())
