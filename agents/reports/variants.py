"""Finished training runs on disk, gathered into variants: runs whose settings differ only in the seed."""

import csv
import glob
import json
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from scipy import stats

from configs.compose import leaves
from configs.output import CONFIG, CURVE, METRICS
from configs.schema import InputError
from sim.world import World

MAX_RUNS = 10_000
# Settings that say where a run was made, and not what it learned.
INCIDENTAL = (
    "out",
    "resume",
    "seed",
    "device",
    "workers",
    "ray_address",
    "worker_timeout",
    "worker_restarts",
    "perception",
    "precision",
    "preset",  # what it chose is in the other settings
)
OPTIONS = ("vision.name", "reward.name", "algo.name", "backend.name")

log = logging.getLogger(__name__)


class Estimate(NamedTuple):
    """A mean over seeds, with its 95 % Student interval if there are several."""

    mean: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    seed: int
    settings: dict[str, str]  # by dotted name, without the incidental ones
    metrics: dict[str, Any]
    curve: dict[str, np.ndarray]


@dataclass(frozen=True)
class Variant:
    name: str
    runs: Sequence[SavedRun]

    def values(self, metric: str) -> list[float]:
        return [run.metrics[metric] for run in self.runs if run.metrics.get(metric) is not None]

    def estimate(self, metric: str, most: float = np.inf, least: float = -np.inf) -> Estimate:
        by_seed = defaultdict(list)  # a seed that was run twice is no more evidence than once
        for run in self.runs:
            if run.metrics.get(metric) is not None:
                by_seed[run.seed].append(run.metrics[metric])
        values = [np.mean(repeats) for repeats in by_seed.values()]
        if len(values) < 2:
            return Estimate(float(values[0]) if values else None)
        mean, half = float(np.mean(values)), float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
        return Estimate(mean, max(mean - half, least), min(mean + half, most))


def find_runs(pattern: str) -> list[SavedRun]:
    matches = [pattern] if Path(pattern).exists() else glob.glob(pattern, recursive=True)  # noqa: PTH207
    folders = sorted({curve.parent for match in matches for curve in Path(match).rglob(CURVE)})
    if len(folders) > MAX_RUNS:
        raise InputError(f"runs={pattern} matches {len(folders):,} runs, past the limit of {MAX_RUNS:,}")
    for folder in folders:
        if not (folder / METRICS).exists():
            log.warning("leaving out %s, which has not finished", folder)
    runs = [_read(folder) for folder in folders if (folder / METRICS).exists()]
    if not runs:
        raise InputError(f"runs={pattern} matches no finished run of agents.train")
    return runs


def _read(folder: Path) -> SavedRun:
    name = CONFIG
    try:
        config = yaml.safe_load((folder / name).read_bytes())
        seed = config["seed"]
        settings = {key: str(value) for key, value in leaves(config) if key.partition(".")[0] not in INCIDENTAL}
        name = METRICS
        metrics = dict(json.loads((folder / name).read_bytes()))
        if metrics["evaluation_reward"] is not None:  # a sum over an episode rewards lingering, and a mean does not
            metrics["evaluation_reward_per_decision"] = metrics["evaluation_reward"] / metrics["mean_length"]
        name = CURVE
        points = list(csv.DictReader((folder / name).read_text("utf-8-sig").splitlines()))
        curve = {key: np.array([float(p[key] or "nan") for p in points]) for key in ("steps", "success", "mean_reward")}
    except (ValueError, TypeError, KeyError, yaml.YAMLError) as error:
        raise InputError(f"{folder / name} is not as agents.train wrote it: {' '.join(str(error).split())}") from None
    return SavedRun(folder, seed, settings, metrics, curve)


def variants_of(runs: Sequence[SavedRun]) -> list[Variant]:
    """Each is named by its options where those differ, and then by whatever else it takes to tell it from the rest."""
    groups = defaultdict(list)
    for run in runs:
        groups[frozenset(run.settings.items())].append(run)
    every = [group[0].settings for group in groups.values()]
    options = _differing(every, OPTIONS) or OPTIONS[:1]
    variants = []
    for group in groups.values():
        own = group[0].settings
        alike = [other for other in every if all(other.get(key) == own.get(key) for key in options)]
        # Another scene is always named. Sizes and budgets come with an option, and are named only within it.
        scene = _differing(every, [key for key in own if key.partition(".")[0] in (*World.model_fields, "task")])
        extras = [f"{key}={own[key]}" for key in dict.fromkeys([*scene, *_differing(alike, list(own))])]
        variants.append(Variant(" ".join([*(own.get(key, "") for key in options), *extras]), group))
    return sorted(variants, key=lambda variant: variant.name)


def _differing(settings: Sequence[Mapping[str, str]], keys: Sequence[str]) -> Sequence[str]:
    return [key for key in keys if len({each.get(key) for each in settings}) > 1]
