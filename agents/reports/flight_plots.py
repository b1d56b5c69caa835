"""The pictures of an evaluation: plan views, and single flights as in the thesis's figure 2.13."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Rectangle

from agents.reports.flights import Flight
from envs.batch import ACTIONS
from envs.settings import EnvSettings
from envs.tasks.hold import Hold
from envs.tasks.outcomes import Outcome
from envs.tasks.reach import Reach
from sim.props import Prop
from sim.shapes import BALL, faces_of

COLOURS: dict[str, str] = {
    Outcome.SUCCESS: "#2a9d8f",
    Outcome.EMERGENCE: "#8338ec",
    Outcome.MISS: "#d62828",
    Outcome.TIMEOUT: "#e9a820",
    Outcome.UNKNOWN: "#777777",
}
PROP_COLOUR = "#e8590c"
MOST_PATHS = 300
COUNTS: dict[str, Any] = {"fill": False, "linestyle": "--", "edgecolor": "#555", "zorder": 3}  # where a stage counts


def plan_view(flights: Sequence[Flight], world: EnvSettings) -> Figure:
    """The first flights from above: in the pool, and each stage's part of them relative to its prop."""
    flights = sorted(flights[:MOST_PATHS], key=lambda flight: flight.episode.outcome != Outcome.SUCCESS)
    colours = [COLOURS[flight.episode.outcome] for flight in flights]
    count = 1 + len(world.task.stages)
    columns = 2 if count <= 4 else 4
    figure = Figure((10, 9.2 / columns * math.ceil(count / columns)), layout="constrained")
    pool, *near = (figure.add_subplot(math.ceil(count / columns), columns, k + 1) for k in range(count))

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

    for index, axes in enumerate(near):
        _draw_stage(axes, index, flights, world)
    present = [name for name, colour in COLOURS.items() if colour in colours]
    figure.legend(
        [Line2D([], [], color=COLOURS[name]) for name in present],
        present,
        loc="outside lower center",
        ncols=5,
        frameon=False,
    )
    return figure


def examples(flights: Sequence[Flight], world: EnvSettings) -> Figure:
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
            _draw_path(figure.add_subplot(grid[0, column], projection="3d", title=title), flight, world)
        controls = figure.add_subplot(
            grid[-1, column], xlabel="seconds", ylim=(-1.1, 1.1), title="" if located else title
        )
        lines = controls.plot(np.arange(len(flight.moments)) * flight.interval, flight.moments["action"], linewidth=1.2)
    figure.legend(lines, ACTIONS, loc="outside lower center", ncols=4, frameon=False)
    return figure


def _draw_stage(axes: Axes, index: int, flights: Sequence[Flight], world: EnvSettings) -> None:
    stage, prop = world.task.stages[index], _props(world)[world.task.stages[index].prop]
    for flight in flights:
        finished = flight.moments["stages"] if flight.episode.stages else np.zeros(len(flight.moments))
        if len(within := np.flatnonzero(finished == index)):
            x, _, z = _from_prop(flight.moments["position"][within[0] : within[-1] + 2], flight, stage.prop).T
            colour = COLOURS[Outcome.SUCCESS if finished[-1] > index else flight.episode.outcome]
            axes.plot(x, z, color=colour, linewidth=0.7, alpha=0.6, marker=".", markersize=3, markevery=[0])
    if isinstance(stage, Reach) and prop.target_zone:
        size, centre = np.array(prop.target_zone.size), np.subtract(prop.target_zone.centre, prop.target)
        axes.add_patch(Rectangle(tuple((centre - size / 2)[::2]), size[0], size[2], **COUNTS))
    if isinstance(stage, Hold):
        x, _, z = np.subtract(prop.points[stage.point] if stage.point else prop.target, prop.target)
        for radius in (stage.distance - stage.tolerance, stage.distance + stage.tolerance):
            axes.add_patch(Circle((x, z), max(radius, 0), **COUNTS))
    axes.add_collection(LineCollection([line[:, ::2] for line in _outline(prop)], colors=PROP_COLOUR, linewidths=2.5))
    title = f"{index + 1}. " * (len(world.task.stages) > 1) + f"{stage.kind}: from the {stage.prop}"
    axes.set(title=title, xlabel="its x (m)", ylabel="its z (m)")
    axes.autoscale()
    axes.set_aspect("equal", "datalim")


def _draw_path(axes: Any, flight: Flight, world: EnvSettings) -> None:
    """In the frame of the first stage's prop."""
    first, poses = world.task.stages[0].prop, flight.moments[0]["props"]
    x, y, z = _from_prop(flight.moments["position"], flight, first).T
    axes.plot(x, z, y, color=COLOURS[flight.episode.outcome], marker=".", markersize=3)
    axes.scatter(x[0], z[0], y[0], color="black")
    for name in poses.dtype.names:
        for line in _outline(_props(world)[name]):
            x, y, z = _from_prop(poses[name]["position"] + _turned(line, poses[name]["yaw"]), flight, first).T
            axes.plot(x, z, y, color=PROP_COLOUR, linewidth=1.5)
    axes.set(xlabel="x (m)", ylabel="z (m)", zlabel="up (m)")
    axes.set_aspect("equal")
    axes.set_box_aspect(axes.get_box_aspect(), zoom=0.85)
    axes.locator_params(nbins=4)
    axes.locator_params("z", nbins=2)


def _props(world: EnvSettings) -> dict[str | None, Prop]:
    return {each.name: each.prop for each in world.placed}


def _from_prop(points: np.ndarray, flight: Flight, name: str) -> np.ndarray:
    """(T, 3) points of the world, from the prop's target and along its axes, as if it stood upright."""
    pose = flight.moments[0]["props"][name]
    return _turned(points - pose["position"], -pose["yaw"])


def _turned(points: np.ndarray, yaw: float) -> np.ndarray:
    x, y, z = points.T
    flat = (z + 1j * x) * np.exp(1j * np.radians(yaw))
    return np.stack([flat.imag, y, flat.real], 1)


def _outline(prop: Prop) -> Iterator[np.ndarray]:
    """Lines (P, 3) from its target, along the edges of its shapes and three ways round its balls."""
    turn = np.linspace(0, math.tau, 25)
    ring = np.stack([np.cos(turn), np.sin(turn), 0 * turn], 1)
    for face in faces_of(prop.shapes, outline=True):
        corners = face.corners - prop.target
        if face.form == BALL:
            yield from (corners[0] + face.radius * np.roll(ring, k, 1) for k in range(3))
        else:
            yield corners[[0, 1, 2, 3, 0]]
