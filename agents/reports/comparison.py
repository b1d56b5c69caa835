"""The table and the page that compare training runs."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from agents.evaluation.episodes import SHARES
from agents.reports import variant_plots
from agents.reports.files import REPORT, cell, write_csv, write_page
from agents.reports.variants import Variant, find_runs, variants_of
from configs.output import claimed
from configs.schema import Settings

RESULTS, RUNS = "results.csv", "runs.csv"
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
    variants = variants_of(find_runs(pattern))
    figures = {
        "outcomes": variant_plots.outcomes(variants),
        "success": variant_plots.learning_curves(variants, "success"),
        "reward": variant_plots.learning_curves(variants, "mean_reward"),
        "costs": variant_plots.costs(variants),
    }
    with claimed(out, "comparison", settings, (RESULTS, RUNS, REPORT, *(f"{name}.png" for name in figures))) as folder:
        write_csv(folder / RESULTS, (list(map(cell, row)) for row in _by_variant(variants)))
        write_csv(folder / RUNS, (list(map(cell, row)) for row in _by_run(variants)))
        for name, figure in figures.items():
            figure.savefig(folder / f"{name}.png", dpi=110)
        pictures = {name: (folder / f"{name}.png").read_bytes() for name in figures}
        write_page(folder / REPORT, "comparison.html", pattern=pattern, variants=variants, pictures=pictures)
    return folder


def _by_variant(variants: Sequence[Variant]) -> Iterator[Sequence[Any]]:
    yield "variant", "runs", "success_low", "success_high", *MEASURES
    for variant in variants:
        _, low, high = variant.estimate("success", 1, 0)
        yield variant.name, len(variant.runs), low, high, *(variant.estimate(name).mean for name in MEASURES)


def _by_run(variants: Sequence[Variant]) -> Iterator[Sequence[Any]]:
    yield "run", "variant", "seed", *MEASURES
    for variant in variants:
        for run in variant.runs:
            yield str(run.folder), variant.name, run.seed, *(run.metrics.get(name) for name in MEASURES)
