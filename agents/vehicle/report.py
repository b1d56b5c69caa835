"""A flight's metrics and page. They come from its log alone, so they can also be made after a power cut."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from agents.reports.files import REPORT, TRAJECTORIES, VIDEO, write_page
from agents.reports.mp4 import LEAST_CONFIDENCE
from agents.vehicle.recorder import ACTION, EVENTS, STOPPED
from agents.vehicle.settings import FlySettings
from configs.output import saved_settings, write_metrics
from configs.schema import InputError

Table = Mapping[str, np.ndarray]
UNKNOWN = "success", "emergence", "miss", "timeout", "collision", "success_interval", "mean_reward"


def write_report(folder: Path) -> dict[str, Any]:
    if not (folder / EVENTS).is_file():
        raise InputError(f"{folder} holds no flight: it has no {EVENTS}")
    settings = FlySettings.checked(saved_settings(folder))
    table, events = read_log(folder / TRAJECTORIES), (folder / EVENTS).read_text("utf-8", "replace").replace("\0", "")
    stop = re.search(rf"^\S+ {STOPPED} \((\w+)\): (.*)", events, re.MULTILINE)
    rule, reason = stop.groups() if stop else ("cut_off", "the power failed or the program was killed")
    metrics = dict.fromkeys(UNKNOWN) | {"episodes": 1, "stop": rule, "reason": reason} | _measures(table)
    page = {"settings": settings, "metrics": metrics, "events": events, "video": folder / VIDEO}
    write_page(folder / REPORT, "flight.html", course=_course(table), **page)
    write_metrics(folder, metrics)
    return metrics


def read_log(path: Path) -> Table:
    lines = path.read_text("utf-8", "replace").partition("\0")[0].split("\n")[:-1]  # a power cut may leave half a line
    if len(lines) < 2:
        raise InputError(f"{path} holds no decisions")
    names, *rows = csv.reader(lines)
    try:
        return dict(zip(names, np.array([[value or "nan" for value in row] for row in rows], float).T, strict=True))
    except ValueError:
        raise InputError(f"{path} is damaged, or was saved by another program") from None


def _measures(table: Table) -> dict[str, Any]:
    changes = np.abs(np.diff([table[name] for name in table if name.startswith(ACTION)]))
    sightings = table["seconds"][table["confidence"] >= LEAST_CONFIDENCE]
    return {
        "mean_length": len(table["seconds"]),
        "seconds": table["seconds"][-1],
        "action_change": changes.mean() if changes.size else None,
        "seconds_to_sighting": sightings[0] if len(sightings) else None,
        "depth": [table["depth"].min(), table["depth"].max()],
        **{name: spread(table[name]) for name in ("latency_ms", "frame_age_ms")},
    }


def spread(values: np.ndarray) -> dict[str, float]:
    return dict(zip(("median", "p95", "most"), np.percentile(values, (50, 95, 100)).round(2).tolist(), strict=True))


def _course(table: Table) -> Figure:
    figure = Figure((10, 7), layout="constrained")
    controls, depth, heading, beliefs = figure.subplots(4, sharex=True, height_ratios=(2, 1, 1, 1))
    for axes, names in (
        (controls, [name for name in table if name.startswith(ACTION)]),
        (beliefs, ["confidence", "done"]),
    ):
        for name in names:
            axes.plot(table["seconds"], table[name], linewidth=1.2, label=name.removeprefix(ACTION))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    depth.plot(table["seconds"], table["depth"], linewidth=1.2)
    heading.plot(table["seconds"], np.unwrap(table["yaw"], period=360), linewidth=1.2)
    controls.set(ylabel="action", ylim=(-1.1, 1.1))
    depth.set(ylabel="depth (m)", yinverted=True)
    heading.set(ylabel="heading (°)")
    beliefs.set(ylabel="probability", ylim=(-0.05, 1.05), xlabel="seconds")
    return figure
