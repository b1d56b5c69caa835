"""The table and the page that compare training runs."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from agents.evaluation.episodes import SHARES
from agents.reports import variant_plots
from agents.reports.files import REPORT, cell, write_csv, write_page
from agents.reports.variant_names import differing
from agents.reports.variants import Variant, find_runs, variants_of
from configs.output import atomic, claimed
from configs.schema import Settings

PLOTS: dict[str, Callable[[Sequence[Variant]], Figure]] = {
    "outcomes": variant_plots.outcomes,
    "success": partial(variant_plots.learning_curves, metric="success"),
    "reward": partial(variant_plots.learning_curves, metric="mean_reward"),
    "costs": variant_plots.costs,
}
MEASURES = (
    *(share.value for share in SHARES),
    "collision",
    "mean_reward",
    "evaluation_reward",
    "evaluation_reward_per_decision",
    "mean_length",
    "decisions_per_second",
    "training_decisions_per_second",
    "training_seconds",
    "steps",
)


def compare(pattern: str, out: Path | None, settings: Settings) -> Path:
    """Each task has its own table and plots, since success at one says nothing of success at another."""
    variants = variants_of(find_runs(pattern))
    tasks = {task: list(own) for task, own in groupby(variants, lambda variant: variant.task)}
    files = {
        (task, name): f"{name}-{number}.png" if len(tasks) > 1 else f"{name}.png"
        for number, task in enumerate(tasks, 1)
        for name in PLOTS
    }
    tables = {"results.csv": _by_variant(variants), "runs.csv": _by_run(variants), "settings.csv": _settings(variants)}
    with claimed(out, "comparison", settings, (*tables, REPORT, *files.values())) as folder:
        for name, rows in tables.items():
            write_csv(folder / name, (list(map(cell, row)) for row in rows))
        for (task, name), file_name in files.items():
            with atomic(folder / file_name) as file:
                PLOTS[name](tasks[task]).savefig(file, format="png", dpi=110)
        pictures = {key: (folder / file_name).read_bytes() for key, file_name in files.items()}
        write_page(folder / REPORT, "comparison.html", pattern=pattern, tasks=tasks, pictures=pictures)
    return folder


def _by_variant(variants: Sequence[Variant]) -> Iterator[Sequence[Any]]:
    yield "variant", "runs", "success_low", "success_high", *MEASURES, "task", "score"
    for variant in variants:
        _, low, high = variant.estimate("success", 1, 0)
        means = (variant.estimate(name).mean for name in MEASURES)
        yield variant.name, len(variant.runs), low, high, *means, variant.task, variant.estimate("score").mean


def _by_run(variants: Sequence[Variant]) -> Iterator[Sequence[Any]]:
    yield "run", "variant", "seed", *MEASURES, "task", "score"
    for variant in variants:
        for run in variant.runs:
            values = map(run.metrics.get, MEASURES)
            yield str(run.folder), variant.name, run.seed, *values, variant.task, run.metrics.get("score")


def _settings(variants: Sequence[Variant]) -> Iterator[Sequence[Any]]:
    """All that differs between them, which a name may be too short to say."""
    keys = differing([variant.runs[0].settings for variant in variants])
    yield "task", "variant", *keys
    for variant in variants:
        yield variant.task, variant.name, *map(variant.runs[0].settings.get, keys)
