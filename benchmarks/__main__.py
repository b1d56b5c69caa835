"""Measure auvnav beside its peers, in one run on one machine, and print the ratios. Linux only.

uv run --group peers python -m benchmarks
uv run --group peers python -m benchmarks camera physics
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pkgutil import resolve_name

from benchmarks.measuring import Effort, Figure

ROWS = {
    "camera": "simulators:camera",
    "physics": "simulators:physics",
    "learner": "learners:learner",
    "objects": "objects:objects",
    "limit": "arithmetic:limit",
    "job": "jobs:main_job",
    "race": "jobs:race",
    "gpu": "jobs:on_a_gpu",
    "commands": "commands:commands",
}
PEERS = {"camera": "vizdoom", "physics": "mujoco"}
FULL, REHEARSAL = Effort(4, (1, 2, 3), rehearsal=False), Effort(0.1, (1,), rehearsal=True)


def measured(row: str, effort: Effort) -> list[Figure]:
    return list(resolve_name(f"benchmarks.{ROWS[row]}")(effort))


def line(figure: Figure) -> str:
    def number(value: float) -> str:
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"

    if figure.ours is None:
        return f"| {figure.measure} | {figure.beside} | | | |"
    bound, beside, ratio, target = "> " * figure.cut_off, figure.beside, "", ""
    if figure.theirs is not None:
        beside, ratio = f"{beside}: {bound}{number(figure.theirs)}", f"{bound}{figure.ratio:.2f}×"
    if figure.target is not None:
        target = f"{figure.target:g}{'×' if ratio else f' {figure.unit}'}: {'met' if figure.met else 'SHORT'}"
    return f"| {figure.measure} | {number(figure.ours)} {figure.unit} | {beside} | {ratio} | {target} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"some of {', '.join(ROWS)}; by default all")
    parser.add_argument("--rehearse", action="store_true", help="tiny sizes, which show only that everything runs")
    args = parser.parse_args()
    for row in (rows := args.rows or list(ROWS)):
        if row not in ROWS:
            parser.error(f"there is no row {row}; the rows are {', '.join(ROWS)}")
        if row in PEERS and not find_spec(PEERS[row]):
            parser.error(f"{row} needs {PEERS[row]}: run this with `uv run --group peers`")

    print("| Measure | auvnav | Beside | Ratio | Target |\n|---|---|---|---|---|", flush=True)
    for row in rows:
        # A fresh process each, or one row's threads and allocator settings would reach the next.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            figures = pool.submit(
                resolve_name("benchmarks.__main__:measured"), row, REHEARSAL if args.rehearse else FULL
            )
            print(*map(line, figures.result()), sep="\n", flush=True)


if __name__ == "__main__":
    main()
