"""Finished training runs on disk, gathered into variants: runs whose settings differ only in the seed."""

import csv
import glob
import json
import logging
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from scipy import stats

from agents.reports.variant_names import flattened, names_of
from configs.output import CONFIG, CURVE, METRICS, PLACEMENT
from configs.saved import restore
from configs.schema import InputError
from envs.settings import EnvSettings

MAX_RUNS = 10_000
# Settings that say nothing of what a run learned. What `preset` chose is in the other settings.
INCIDENTAL = ("out", "resume", "seed", *PLACEMENT, "perception", "precision", "preset")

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
    task: str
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
    """`pattern` is a folder or a glob, or a list of those as in `[a,b]`."""
    folders = _folders(pattern)
    bracketed, several = pattern[0] + pattern[-1] == "[]", "," in pattern
    if (bracketed and several) or (not folders and (bracketed or several)):  # [ab] is also a glob, and a,b a name
        folders, items = {}, pattern[1:-1] if bracketed else pattern
        for item in re.findall(r"""\s*("[^"]*"|'[^']*'|[^,]+)""", items):
            if not (found := _folders(os.path.expanduser(item.strip().strip("'\"")))):  # noqa: PTH111
                raise InputError(f"{item.strip()} in runs={pattern} matches no run of agents.train")
            folders |= found
    if len(folders) > MAX_RUNS:
        raise InputError(f"runs={pattern} matches {len(folders):,} runs, past the limit of {MAX_RUNS:,}")
    for folder in folders.values():
        if not (folder / METRICS).exists():
            log.warning("leaving out %s, which has not finished", folder)
    runs = [_read(folder) for folder in sorted(folders.values()) if (folder / METRICS).exists()]
    if not runs:
        raise InputError(f"runs={pattern} matches no finished run of agents.train")
    return runs


def _folders(pattern: str) -> dict[Path, Path]:
    """By their real paths, so that a run which is named twice counts once."""
    matches = [pattern] if os.path.exists(pattern) else glob.glob(pattern, recursive=True)  # noqa: PTH110, PTH207
    return {curve.parent.resolve(): curve.parent for match in matches if match for curve in Path(match).rglob(CURVE)}


def _read(folder: Path) -> SavedRun:
    name = CONFIG
    try:
        config = restore(yaml.load((folder / name).read_bytes(), yaml.CSafeLoader))
        config |= EnvSettings.checked({key: config[key] for key in EnvSettings.model_fields}).plain()
        seed = config["seed"]
        settings = flattened({name: value for name, value in config.items() if name not in INCIDENTAL})
        name = METRICS
        metrics = dict(json.loads((folder / name).read_bytes()))
        if metrics.get("evaluation_reward") is not None:  # a sum over an episode rewards lingering, and a mean does not
            metrics["evaluation_reward_per_decision"] = metrics["evaluation_reward"] / metrics["mean_length"]
        name = CURVE
        points = list(csv.DictReader((folder / name).read_text("utf-8-sig").splitlines()))
        curve = {key: np.array([float(p[key] or "nan") for p in points]) for key in ("steps", "success", "mean_reward")}
    except (ValueError, TypeError, KeyError, yaml.YAMLError) as error:
        raise InputError(f"{folder / name} is not as agents.train wrote it: {' '.join(str(error).split())}") from None
    return SavedRun(folder, seed, settings, metrics, curve)


def variants_of(runs: Sequence[SavedRun]) -> list[Variant]:
    """In order of task, and then of name. Names tell apart the variants of one task."""
    tasks: dict[frozenset, dict[frozenset, list[SavedRun]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        # With another time limit it is the same task, made easier or harder. With other stages it is not.
        task = {(key, run.settings[key]) for key in run.settings.keys() - {"task.max_steps"} if key.startswith("task.")}
        tasks[frozenset(task)][frozenset(run.settings.items())].append(run)
    titles = [dict(task)["task.name"] for task in tasks]
    variants = []
    for number, (title, groups) in enumerate(zip(titles, tasks.values(), strict=True), 1):
        names = names_of([group[0].settings for group in groups.values()])
        title += f" #{number}" if titles.count(title) > 1 else ""
        variants += [Variant(title, name, group) for name, group in zip(names, groups.values(), strict=True)]
    return sorted(variants, key=lambda variant: (variant.task, variant.name))
