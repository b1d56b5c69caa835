"""The command line that every `python -m ...` command shares: help, sweeps and one-line errors."""

import argparse
import atexit
import gc
import itertools
import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from configs.compose import Primary, is_text, key_of
from configs.output import is_finished
from configs.schema import InputError, Settings

Main = Callable[[Primary, list[str]], Any]

FULL_COLLECTION_INTERVAL = 1000  # collections of the middle generation; Python's own is 10


def run(
    main: Main,
    primary: Primary,
    about: str | None,
    argv: Sequence[str] | None = None,
    schema: type[Settings] | None = None,
) -> None:
    """Call `main(primary, overrides)` once, or once for each point of a sweep.

    `main` composes and checks its settings before it imports anything heavy, so that mistakes fail at once.
    With a `schema`, a sweep checks every job first, and passes over those that have finished.
    """
    parser = argparse.ArgumentParser(description=about, add_help=False, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument("-h", "--help", action="store_true", help="show the options and the settings they give")
    parser.add_argument("-m", "--multirun", action="store_true", help="run every combination of key=a,b,c")
    parser.add_argument("--config-dir", type=Path, action="append", default=[], help="a folder of your own groups")
    args = parser.parse_intermixed_args(argv)

    # Searching all of torch's objects for cycles, while it loads and again at exit, is a quarter of a short command.
    gc.set_threshold(*gc.get_threshold()[:2], FULL_COLLECTION_INTERVAL)
    atexit.register(gc.freeze)
    # A scheduler's SIGTERM saves and cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        own = tuple(str(folder.resolve(strict=True)) for folder in args.config_dir)
        primary = replace(primary, folders=primary.folders + own)
        if args.help:
            print(parser.format_help(), _options(primary, args.overrides), sep="\n")
            return
        for overrides in _jobs(primary, args.overrides, schema) if args.multirun else [args.overrides]:
            main(primary, overrides)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        sys.exit(130)


def _jobs(primary: Primary, overrides: Sequence[str], schema: type[Settings] | None) -> list[list[str]]:
    """A mistake in the last job must not wait for the others to run."""
    jobs = []
    for job in sweep(overrides):
        values = primary.compose(job)
        if schema and is_finished(values["out"], schema.checked(values)):
            print(f"{values['out']} is already finished")
        else:
            jobs.append(job)
    return jobs


def sweep(overrides: Sequence[str]) -> Iterator[list[str]]:
    """The overrides of each job in a Hydra sweep. With `out=DIR`, each job gets a folder in DIR."""
    root = [Path(each.partition("=")[2]) for each in overrides if key_of(each) == "out" and each != "out=null"]
    axes = [_choices(each) for each in overrides if key_of(each) != "out"]
    for job in itertools.product(*axes):
        varied = "_".join(choice for choice, axis in zip(job, axes, strict=True) if len(axis) > 1)
        name = re.sub(r"[^\w.-]+", "-", varied).strip("-") or "run"
        yield [*job, *(f"out={folder / name}" for folder in root)]


def _choices(override: str) -> list[str]:
    key, _, value = override.partition("=")
    if is_text(override):
        return [f"{key}={choice}" for choice in value.split(",")]
    try:
        parsed = OverridesParser.create().parse_override(override)
        return (
            [f"{key}={each}" for each in parsed.sweep_string_iterator()] if parsed.is_sweep_override() else [override]
        )
    except HydraException:
        raise InputError(
            f"cannot sweep over '{override}'; list the values, as in {key}=a,b or {key}=range(3)"
        ) from None


def _options(primary: Primary, overrides: Sequence[str]) -> str:
    values = primary.with_choices(overrides, resolve=False)
    used = {group.partition("@")[0] for group in values.pop("chosen")}
    groups = "".join(f"  {name}: {', '.join(options)}\n" for name, options in primary.groups().items() if name in used)
    settings = yaml.safe_dump(values, sort_keys=False, default_flow_style=None)
    return (f"groups:\n{groups}\n" if groups else "") + f"settings:\n{settings}"
