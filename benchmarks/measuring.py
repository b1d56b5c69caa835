"""How everything here is timed, and the record of one result."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROUNDS = 5


class Effort(NamedTuple):
    seconds: float  # for each rate
    seeds: tuple[int, ...]  # of whole training runs
    rehearsal: bool  # jobs shrink until they show only that they run


class Figure(NamedTuple):
    measure: str
    ours: float | None  # None where it cannot be measured, and `beside` says why
    unit: str
    beside: str = ""
    theirs: float | None = None
    target: float | None = None  # of the ratio, or with no peer of the figure itself
    lower_is_better: bool = False
    cut_off: bool = False  # the peer was stopped, so its time and the ratio are lower bounds

    @property
    def ratio(self) -> float | None:
        """Above 1 where we are the better."""
        if self.ours is None or self.theirs is None:
            return None
        return self.theirs / self.ours if self.lower_is_better else self.ours / self.theirs

    @property
    def met(self) -> bool | None:
        if self.target is None or self.ours is None:
            return None
        if self.ratio is not None:
            return self.ratio >= self.target
        return self.ours <= self.target if self.lower_is_better else self.ours >= self.target


def rates(seconds: float, *functions: Callable[[], float]) -> list[float]:
    """What each function counts, per second. They take turns, so a machine that slows down slows them all."""

    def one_round(function: Callable[[], float]) -> float:
        count, began = 0.0, time.perf_counter()
        while not count or time.perf_counter() - began < seconds / ROUNDS:
            count += function()
        return count / (time.perf_counter() - began)

    for function in functions:
        function()
    rounds = [[one_round(function) for function in functions] for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


@contextmanager
def cores(count: int) -> Iterator[None]:
    """Confine this thread, and the threads and processes that it starts, to that many cores. Linux only."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="auvnav-benchmark-") as folder:
        yield Path(folder)


class Finished(NamedTuple):
    began: float  # as `time.time` gives it
    seconds: float
    megabytes: float  # the peak resident size of its largest process, or of this one if that is larger
    output: str


def command(module: str, arguments: Sequence[object]) -> Finished:
    """Run `python -m module` on two cores."""
    with tempfile.TemporaryFile("w+") as log, cores(2):
        began = time.time()
        line = [sys.executable, "-m", module, *map(str, arguments)]
        with subprocess.Popen(line, stdout=log, stderr=log) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.time() - began
        log.seek(0)
        if status:
            raise ChildProcessError(f"{' '.join(line)} failed:\n{log.read()[-2000:]}")
        return Finished(began, seconds, usage.ru_maxrss / 1024, log.read())
