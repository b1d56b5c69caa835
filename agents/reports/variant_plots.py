"""The pictures of a comparison, after the thesis's figures 2.9 to 2.12."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from agents.evaluation.episodes import SHARES
from agents.reports.flight_plots import COLOURS
from agents.reports.variants import Variant

LINE = "#1d6f8b"
COLUMNS = 6
BARS = {
    "score": "Score",
    "evaluation_reward_per_decision": "Reward per decision (equation 2.30)",
    "mean_length": "Episode length (decisions)",
    "training_decisions_per_second": "Training speed (decisions/s)",
    "training_seconds": "Training time (s)",
}


def learning_curves(variants: Sequence[Variant], metric: str) -> Figure:
    """One panel per variant, with a line for each seed's training and a dot for its best model's evaluation."""
    columns = min(len(variants), COLUMNS)
    rows = math.ceil(len(variants) / columns)
    figure = Figure((10, 0.5 + rows * min(10 / columns, 3.4) * 0.9), layout="constrained")
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for panel, variant in zip(panels, variants, strict=False):
        for run in variant.runs:
            panel.plot(run.curve["steps"], run.curve[metric], color=LINE, linewidth=1, alpha=0.8)
            if run.metrics[metric] is not None:
                panel.plot(run.metrics["best_steps"], run.metrics[metric], "k.", markersize=5, clip_on=False)
        panel.set_title(_plain(variant.name), fontsize=9)
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.tick_params(labelsize=8)
        panel.grid(alpha=0.3)
    for panel in panels[len(variants) :]:
        panel.set_visible(False)
    if metric == "success":
        panels[0].set_ylim(0, 1.02)
        panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel("decisions (lines: training episodes that ended; dots: the best model, evaluated)", fontsize=9)
    figure.supylabel(metric.replace("_", " "), fontsize=9)
    return figure


def outcomes(variants: Sequence[Variant]) -> Figure:
    figure, (axes,) = _rows(variants, 1)
    left = np.zeros(len(variants))
    for outcome in SHARES:
        shares = np.array([variant.estimate(outcome).mean or 0 for variant in variants])
        axes.barh(range(len(variants)), shares, left=left, color=COLOURS[outcome], label=outcome.value)
        left += shares
    _seeds(axes, variants, "success")
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=len(SHARES), frameon=False)
    return figure


def costs(variants: Sequence[Variant]) -> Figure:
    bars = {metric: title for metric, title in BARS.items() if any(variant.values(metric) for variant in variants)}
    figure, panels = _rows(variants, len(bars))
    for axes, (metric, title) in zip(panels, bars.items(), strict=True):
        axes.barh(range(len(variants)), [variant.estimate(metric).mean or 0 for variant in variants], color="#8fc1d1")
        _seeds(axes, variants, metric)
        axes.set_title(title, fontsize=9)
        if axes.get_xlim()[1] > 1000:
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure


def _rows(variants: Sequence[Variant], columns: int) -> tuple[Figure, Sequence[Axes]]:
    figure = Figure((10, 1 + 0.27 * len(variants)), layout="constrained")
    panels = figure.subplots(1, columns, sharey=True, squeeze=False)[0]
    panels[0].set_yticks(range(len(variants)), [_plain(variant.name) for variant in variants], fontsize=9)
    panels[0].set_ylim(len(variants) - 0.4, -0.6)
    return figure, panels


def _seeds(axes: Axes, variants: Sequence[Variant], metric: str) -> None:
    for row, variant in enumerate(variants):
        values = variant.values(metric)
        axes.plot(values, [row] * len(values), "k.", markersize=5, clip_on=False)


def _plain(name: str) -> str:
    """Short enough for a label, and with no dollar signs for matplotlib to read as mathematics."""
    return (name if len(name) <= 48 else f"{name[:23]}…{name[-24:]}").replace("$", r"\$")
