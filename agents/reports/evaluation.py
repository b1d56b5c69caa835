"""The files that a set of scored flights leaves."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.reports import flight_plots
from agents.reports.breakdown import breakdown
from agents.reports.files import REPORT, TRAJECTORIES, VIDEO, cell, write_csv, write_page
from agents.reports.flights import Flight, episode_table, trajectory_rows
from envs.settings import EnvSettings

EPISODES = "episodes.csv"
PRODUCTS = TRAJECTORIES, EPISODES, VIDEO, REPORT


def write_tables(folder: Path, settings: EnvSettings, flights: Sequence[Flight]) -> dict[str, Any]:
    """Returns the metrics that follow from them."""
    table = episode_table(flights)
    write_csv(folder / TRAJECTORIES, trajectory_rows(flights))
    columns = (map(cell, column.tolist()) for column in table.values())
    write_csv(folder / EPISODES, [list(table), *zip(*columns, strict=True)])
    return breakdown(table, settings)


def write_report(folder: Path, settings: EnvSettings, metrics: Mapping[str, Any], flights: Sequence[Flight]) -> None:
    """`settings` also has the `model` and the `seed`."""
    write_page(
        folder / REPORT,
        "evaluation.html",
        settings=settings,
        metrics=metrics,
        plan=flight_plots.plan_view(flights, settings) if flights[0].is_located else None,
        most_paths=flight_plots.MOST_PATHS,
        examples=flight_plots.examples(flights, settings),
        video=folder / VIDEO,
    )
