"""Whole training commands on two cores, timed from before Python starts."""

import json
import statistics
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.measuring import Effort, Figure, command, rates, scratch
from benchmarks.stock import GOAL
from representations import checkpoint
from representations.detectors.tiny_yolo import TinyYolo
from representations.train import ROOT_CONFIG
from representations.training.settings import TrainSettings

BRIEF = "steps=2000", "num_envs=24"
UNSCORED = "evaluation.episodes=1", "evaluation.final_episodes=1"

# The soonest at 90 % in a search on other seeds, for both sides. docs/performance.md lists what was tried.
RACING = "num_envs=64", "algo.minibatches=2", "steps=300000"
PATIENCE = 4.5  # times our own time, after which the rival is stopped


class Trained(NamedTuple):
    seconds: float
    started: float  # seconds until the first decision
    updated: list[float]  # seconds until each point of the learning curve; by default, each update has one
    reached: float | None  # seconds until success over the latest training episodes was `GOAL`
    metrics: dict[str, Any]


def train(effort: Effort, *overrides: str) -> Trained:
    with scratch() as folder:
        done = command("agents.train", [*overrides, *BRIEF * effort.rehearsal, f"out={folder}"])
        events = EventAccumulator(str(folder)).Reload()
        started, curve = events.FirstEventTimestamp() - done.began, events.Scalars("episodes/success")
        reached = next((point.wall_time - done.began for point in curve if point.value >= GOAL), None)
        metrics = json.loads((folder / "metrics.json").read_text())
    return Trained(done.seconds, started, [point.wall_time - done.began for point in curve], reached, metrics)


def main_job(effort: Effort) -> Iterator[Figure]:
    train(effort._replace(rehearsal=True), "workers=2", *UNSCORED)  # compiles the kernels, as only a first run does
    runs = [train(effort, f"seed={seed}") for seed in effort.seeds]
    for seed, run in zip(effort.seeds, runs, strict=True):
        yield Figure(f"The main job, seed {seed}: success", 100 * run.metrics["success"], "%", target=98)
        yield Figure(f"The main job, seed {seed}: time", run.seconds, "s", target=180, lower_is_better=True)
        yield Figure(f"The main job, seed {seed}: time to 90 %", run.reached, "s", "" if run.reached else "never")
    alone = train(effort, f"seed={effort.seeds[0]}", "workers=0")
    speeds = [run.metrics["training_decisions_per_second"] for run in (*runs, alone)]
    yield Figure("12 Ray workers", statistics.median(speeds[:-1]), "decisions/s", "workers=0", speeds[-1], target=0.8)
    # Workers load their kernels during the first update, so they are ready one ordinary update before it ends.
    ready = max(2 * run.updated[0] - run.updated[1] for run in runs)
    yield Figure("12 Ray workers: ready", ready, "s", target=15, lower_is_better=True)
    yield Figure("12 Ray workers: first update done", max(run.updated[0] for run in runs), "s")
    yield Figure("The main job with workers=0: time", alone.seconds, "s")


def race(effort: Effort) -> Iterator[Figure]:
    for seed in effort.seeds:
        measure, run = (
            f"Time to 90 % success, seed {seed}",
            train(effort, *RACING, f"seed={seed}", "workers=0", *UNSCORED),
        )
        deadline = time.time() + PATIENCE * (run.reached or run.seconds)
        rival = command("benchmarks.stock", [deadline, *RACING, f"seed={seed}", *BRIEF * effort.rehearsal])
        finish = json.loads(rival.output.splitlines()[-1])
        peer = f"Stock RecurrentPPO over SubprocVecEnv ({finish['success']:.0%} after {finish['decisions']:,})"
        if run.reached is None:
            yield Figure(measure, None, "s", f"never. {peer}")
            continue
        for name, ours, theirs in (
            ("start-up included", run.reached, finish["ended"] - rival.began),
            ("from the first decision", run.reached - run.started, finish["ended"] - finish["started"]),
        ):
            stopped = finish["success"] < GOAL
            yield Figure(f"{measure}, {name}", ours, "s", peer, theirs, 4, lower_is_better=True, cut_off=stopped)


def on_a_gpu(effort: Effort, device: str = "cuda") -> Iterator[Figure]:
    """With an untrained detector of the thesis's size, since its speed does not depend on its weights."""
    measure = "preset=thesis vision=basic on a GPU"
    if device == "cuda" and not torch.cuda.is_available():
        yield Figure(measure, None, "decisions/s", "no GPU")
        return
    network = TrainSettings.checked(ROOT_CONFIG.compose(["preset=thesis"])).tiny_yolo.network
    detector = checkpoint.place(TinyYolo(network, ["gate"]), torch.device(device)).eval()
    frames = torch.randint(256, (12, *network.image_size, 3), dtype=torch.uint8, device=device)

    @torch.no_grad()
    def detect() -> int:
        detector.basic(frames).flatten()[0].item()  # waits for the device
        return len(frames)

    (bare,) = rates(effort.seconds, detect)
    with scratch() as folder:
        checkpoint.save(detector, weights := folder / "detector.pt")
        run = train(effort, "preset=thesis", f"vision.weights={weights}", f"device={device}", "steps=20000")
    yield Figure(measure, run.metrics["training_decisions_per_second"], "decisions/s", "The bare detector", bare)
