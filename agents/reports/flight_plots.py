"""The pictures of an evaluation: plan views, and single flights as in the thesis's figure 2.13."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Rectangle

from agents.reports.flights import Flight
from envs.batch import ACTIONS
from envs.settings import EnvSettings
from envs.tasks.outcomes import Outcome
from sim.props import Prop as Gate
from sim.world import World

COLOURS: dict[str, str] = {
    Outcome.SUCCESS: "#2a9d8f",
    Outcome.EMERGENCE: "#8338ec",
    Outcome.MISS: "#d62828",
    Outcome.TIMEOUT: "#e9a820",
    Outcome.UNKNOWN: "#777777",
}
GATE_COLOUR = "#e8590c"
MOST_PATHS = 300


def plan_view(flights: Sequence[Flight], world: EnvSettings) -> Figure:
    """The first flights from above: in the pool, and relative to their gates."""
    flights = sorted(flights[:MOST_PATHS], key=lambda flight: flight.episode.outcome != Outcome.SUCCESS)
    colours = [COLOURS[flight.episode.outcome] for flight in flights]
    figure = Figure((10, 4.6), layout="constrained")
    pool, near = figure.subplots(1, 2, width_ratios=(1.15, 1))

    shape = world.scene.pool
    rim = shape.wall[-1][0]
    x = np.linspace(-1, 1, 101) * np.sqrt(max(rim**2 - shape.arc_offset**2, 0))
    z = np.sqrt(rim**2 - x**2) - shape.arc_offset
    pool.fill_between(x, -z, z, color="#e3f2f5", edgecolor="#8aa")
    pool.add_patch(Circle((0, 0), shape.bowl_radius, color="#cde6ec"))
    pool.add_collection(
        LineCollection([f.moments["position"][:, ::2] for f in flights], colors=colours, linewidths=0.5)
    )
    pool.set(title="In the pool", xlabel="x (m)", ylabel="z (m)", aspect="equal")
    if world.scene.approach:  # the flights may be a speck in open water
        x, _, z = np.concatenate([flight.moments["position"] for flight in flights]).T
        pool.set(title="In the world", xlim=(x.min() - 1, x.max() + 1), ylim=(z.min() - 1, z.max() + 1))

    paths = [_from_gate(flight)[:, ::2] for flight in flights]
    near.add_collection(LineCollection(paths, colors=colours, linewidths=0.7, alpha=0.6))
    near.scatter(*np.array([path[0] for path in paths]).T, s=4, c=colours)
    if world.task.name == "reach" and world.gate.target_zone:
        width, _, depth = world.gate.target_zone.size
        near.add_patch(Rectangle((-width / 2, -depth / 2), width, depth, fill=False, linestyle="--", edgecolor="#555"))
    for pipe in _pipes(world.gate):
        near.plot(pipe[:, 0], pipe[:, 2], color=GATE_COLOUR, linewidth=3)
    near.set(title="From the gate", xlabel="sideways (m)", ylabel="along the approach (m)", aspect="equal")
    present = [name for name, colour in COLOURS.items() if colour in colours]
    figure.legend(
        [Line2D([], [], color=COLOURS[name]) for name in present],
        present,
        loc="outside lower center",
        ncols=5,
        frameon=False,
    )
    return figure


def examples(flights: Sequence[Flight], world: World) -> Figure:
    """A direct success, a roundabout one and a failure, where there are such, each with its controls."""
    successes = sorted((f for f in flights if f.episode.outcome == Outcome.SUCCESS), key=lambda f: f.episode.length)
    others = [flight for flight in flights if flight.episode.outcome != Outcome.SUCCESS]
    chosen = {"Median success": successes[len(successes) // 2 :][:1], "Longest success": successes[1:][-1:]}
    chosen |= {f"First {flight.episode.outcome}": [flight] for flight in others[:1]}
    shown = [(title, flight) for title, found in chosen.items() for flight in found]
    located = all(flight.is_located for _, flight in shown)

    figure = Figure((10, 6.4 if located else 3), layout="constrained")
    grid = figure.add_gridspec(1 + located, len(shown), height_ratios=(1.7, 1) if located else None)
    for column, (title, flight) in enumerate(shown):
        if located:
            _draw_path(figure.add_subplot(grid[0, column], projection="3d", title=title), flight, world.gate)
        controls = figure.add_subplot(
            grid[-1, column], xlabel="seconds", ylim=(-1.1, 1.1), title="" if located else title
        )
        lines = controls.plot(np.arange(len(flight.moments)) * flight.interval, flight.moments["action"], linewidth=1.2)
    figure.legend(lines, ACTIONS, loc="outside lower center", ncols=4, frameon=False)
    return figure


def _draw_path(axes: Any, flight: Flight, gate: Gate) -> None:
    side, up, along = _from_gate(flight).T
    axes.plot(side, along, up, color=COLOURS[flight.episode.outcome], marker=".", markersize=3)
    axes.scatter(side[0], along[0], up[0], color="black")
    for pipe in _pipes(gate):
        axes.plot(pipe[:, 0], pipe[:, 2], pipe[:, 1], color=GATE_COLOUR, linewidth=2)
    axes.set(xlabel="sideways (m)", ylabel="approach (m)", zlabel="up (m)")
    axes.set_aspect("equal")
    axes.set_box_aspect(axes.get_box_aspect(), zoom=0.85)
    axes.locator_params(nbins=4)


def _from_gate(flight: Flight) -> np.ndarray:
    """(T, 3) positions from the target point: to the right, up, and along the direction of approach."""
    first = flight.moments[0]
    x, y, z = (flight.moments["position"] - first["gate_position"]).T
    flat = (z + 1j * x) / np.exp(1j * np.radians(first["gate_yaw"][0]))
    flat *= -1 if flat[0].real > 0 else 1
    return np.stack([flat.imag, y, flat.real], 1)


def _pipes(gate: Gate) -> np.ndarray:
    return np.array([(pipe.start, pipe.end) for pipe in gate.pipes]) - gate.target
