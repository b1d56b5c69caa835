"""Fly `agents.fly`, as another process, through the episodes of an evaluation."""

import json
import math
import shutil
import socket
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from agents.evaluation.episodes import Decision, Episode, summary
from agents.reports.evaluation import write_report, write_tables
from agents.reports.files import TRAJECTORIES, VIDEO
from agents.reports.flights import FlightRecorder
from agents.simulation.settings import SimulateSettings
from agents.simulation.vehicle import COAST, Moment, SimulatedVehicle
from agents.training.env_factory import Purpose, env_seed
from agents.vehicle.ardusub import LOOPBACK
from agents.vehicle.report import read_log, spread
from configs.output import METRICS, write_metrics
from configs.schema import InputError
from envs.tasks.outcomes import Outcome

FLIGHTS = "flights"
OTHER_END = {"udpout": "udpin", "udpin": "udpout", "tcpin": "tcp"}
PARTING = 30  # s for a flight to end and write its report
TELLING = 25  # physics steps for which the vehicle then says that it is disarmed


def free_addresses() -> dict[str, str]:
    """`mavlink` and `video` on loopback. RTP also takes the port above its own."""
    while True:
        with ExitStack() as stack, suppress(OSError, OverflowError):
            link, video, control = (stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(3))
            link.bind((LOOPBACK, 0))
            video.bind((LOOPBACK, 0))
            control.bind((LOOPBACK, (port := video.getsockname()[1]) + 1))
            return {"mavlink": f"udpout:{LOOPBACK}:{link.getsockname()[1]}", "video": f"rtp://{LOOPBACK}:{port}"}


def seed_of(settings: SimulateSettings, episode: int) -> int:
    """That of `agents.evaluate`'s env with this index."""
    return env_seed(settings.seed, Purpose.EVALUATION) + episode


def fly_options(settings: SimulateSettings) -> list[str]:
    """What `agents.fly` must be told to reach this vehicle."""
    kind, _, place = settings.mavlink.partition(":")
    if kind not in OTHER_END:
        raise InputError(f"mavlink={settings.mavlink}: with model=, it must begin with {' or '.join(OTHER_END)}")
    view = f"field_of_view={settings.camera.field_of_view}"
    return [f"mavlink={OTHER_END[kind]}:{place}", f"video={settings.video}", view]


def score(settings: SimulateSettings, controller: Path, folder: Path) -> dict[str, Any]:
    recorder, episodes, stops = FlightRecorder(settings.task), [], []
    limit = settings.task.max_steps * settings.scene.physics_step + 2 * COAST
    options = [f"model={controller}", *fly_options(settings), "arm=true", f"limits.time={limit}", *settings.fly]
    with closing(SimulatedVehicle(settings)) as vehicle:
        for number in range(settings.episodes):
            out = folder / FLIGHTS / f"{number:04d}"
            with _flying([*options, f"out={out}"], out.with_suffix(".txt")) as process:
                moments = _flown(vehicle, seed_of(settings, number), process)
            said = (out.with_suffix(".txt").read_text(errors="replace").strip().splitlines() or ["nothing"])[-1]
            if not moments:
                raise InputError(f"agents.fly did not fly: {said.removeprefix('error: ')}")
            episodes.append(_record(recorder, number, moments, settings))
            result = json.loads((out / METRICS).read_bytes()) if (out / METRICS).exists() else {}
            stops.append(result.get("stop", "error"))
            print(f"episode {number}: {episodes[-1].outcome}; the runner: {result.get('reason', said)}", flush=True)
    flights = recorder.flights(episodes, settings.scene.decision_interval)
    metrics = summary(episodes) | write_tables(folder, settings, flights) | _of_the_runner(folder, stops)
    # A reward is paid by the decision, and the twin has taken other steps.
    metrics |= {"mean_reward": None, "decisions_per_second": None, "most_lag_ms": 1000 * vehicle.most_lag}
    for video in sorted(folder.glob(f"{FLIGHTS}/*/{VIDEO}"))[:1]:
        shutil.copyfile(video, folder / VIDEO)
    write_report(folder, settings, metrics, flights)
    write_metrics(folder, metrics)
    return metrics


@contextmanager
def _flying(options: Sequence[str], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", "agents.fly", *options]
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            yield process
            with suppress(subprocess.TimeoutExpired):
                process.wait(PARTING)
        finally:
            process.kill()


def _flown(vehicle: SimulatedVehicle, seed: int, process: subprocess.Popen[bytes]) -> list[Moment]:
    """From arming until the task or the runner ends it. The runner is then told, by disarming."""
    moments: list[Moment] = []
    for moment in vehicle.episode(seed):
        moments += [moment] * (moment.seconds is not None)
        if process.poll() is not None:
            return moments
    for _ in islice(vehicle.episode(seed), TELLING):
        pass
    return moments


def _record(recorder: FlightRecorder, number: int, moments: Sequence[Moment], settings: SimulateSettings) -> Episode:
    """A flight that the supervisor stopped short has run out of time."""
    last = next((index for index, each in enumerate(moments) if each.info["done"][0]), len(moments) - 1)
    info, indices = moments[last].info, [*range(0, max(last, 1), settings.scene.decision_steps), last]
    for index, following in pairwise(indices):
        before, after, ended = moments[index], moments[following], np.array([following == last])
        seen = {"sensors": before.sensors}, before.info, before.action, np.full(1, np.nan), ended
        recorder(Decision(np.array([number]), np.zeros(1, int), *seen, after.sensors, after.info))
    outcome = Outcome.TIMEOUT if moments[last].outcome == Outcome.RUNNING else moments[last].outcome
    episode = Episode(number, 0, outcome.value, math.nan, {}, len(indices) - 1, bool(info["collided"][0]))
    if "stages" not in info:
        return episode
    stages = tuple(index < info["stages"][0] for index in range(len(settings.task.stages)))
    return episode._replace(stages=stages, score=float(info["score"][0]))


def _of_the_runner(folder: Path, stops: Sequence[str]) -> dict[str, Any]:
    latencies = [read_log(path)["latency_ms"] for path in folder.glob(f"{FLIGHTS}/*/{TRAJECTORIES}")]
    latency = spread(np.concatenate(latencies)) if latencies else None
    return {"stops": dict(Counter(stops).most_common()), "latency_ms": latency}
