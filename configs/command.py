"""The command line that every `python -m ...` command shares: help, sweeps and one-line errors."""

import argparse
import atexit
import gc
import io
import itertools
import re
import signal
import sys
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from configs.compose import RootConfig, is_text, key_of, names_options
from configs.output import PLACEMENT, AlreadyRun, is_finished
from configs.schema import InputError, Settings
from configs.signals import on_stop_signals

Main = Callable[[RootConfig, list[str]], Any]

FULL_COLLECTION_INTERVAL = 1000  # collections of the middle generation; Python's own is 10
OUT_OF_MEMORY = re.compile("out of memory|can't allocate memory|not enough memory")  # as torch words it


def run(
    main: Main,
    root_config: RootConfig,
    about: str | None,
    argv: Sequence[str] | None = None,
    schema: type[Settings] | None = None,
) -> None:
    """Call `main(root_config, overrides)` once, or once for each point of a sweep.

    `main` composes and checks its settings before it imports anything heavy, so that mistakes fail at once.
    A sweep that is run again passes over finished jobs and resumes a stopped one. With a `schema`, it checks every
    job first.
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
    on_stop_signals(signal.default_int_handler)
    threading.excepthook = _unless_raised_again
    if isinstance(sys.stdout, io.TextIOWrapper):  # a class or a path may have letters that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        own = tuple(str(folder.resolve(strict=True)) for folder in args.config_dir)
        root_config = replace(root_config, folders=root_config.folders + own)
        if args.help:
            print(parser.format_help(), _options(root_config, args.overrides), sep="\n")
        elif args.multirun:
            for job in _jobs(root_config, args.overrides, schema):
                _carry_on(main, root_config, job)
        else:
            main(root_config, args.overrides)
    except (InputError, OSError) as error:
        _leave(f"error: {error}", 2)
    except (MemoryError, RuntimeError) as error:
        if not isinstance(error, MemoryError) and not OUT_OF_MEMORY.search(str(error)):
            raise
        _leave(f"error: out of memory, so lower the sizes or close other programs. {str(error)[:200]}", 2)
    except KeyboardInterrupt:
        _leave("interrupted", 130)


def _unless_raised_again(failure: threading.ExceptHookArgs) -> None:
    """TensorBoard's thread hands a full disk on to the main one, which reports it in one line."""
    if not (isinstance(failure.exc_value, OSError) and type(failure.thread).__module__.startswith("tensorboard")):
        threading.__excepthook__(failure)


def _leave(message: str, status: int) -> NoReturn:
    with suppress(OSError):  # the terminal may be gone
        print(*message.splitlines(), file=sys.stderr)
    sys.exit(status)


def _carry_on(main: Main, root_config: RootConfig, job: list[str]) -> None:
    try:
        main(root_config, job)
        return
    except AlreadyRun as run:
        folder, finished = run.folder, run.finished
    if finished:
        print(f"{folder} is already finished")
    else:
        print(f"resuming {folder}")
        main(root_config, [f"resume={folder}", *(each for each in job if key_of(each) in PLACEMENT)])


def _jobs(root_config: RootConfig, overrides: Sequence[str], schema: type[Settings] | None) -> list[list[str]]:
    """A mistake in the last job must not wait for the others to run."""
    jobs = []
    for job in sweep(overrides, root_config.groups()):
        values = root_config.compose(job)
        if schema and is_finished(values["out"], schema.checked(values)):
            print(f"{values['out']} is already finished")
        else:
            jobs.append(job)
    return jobs


def sweep(overrides: Sequence[str], groups: Collection[str] = ()) -> Iterator[list[str]]:
    """The overrides of each job in a Hydra sweep. With `out=DIR`, each job gets a folder in DIR."""
    root = [Path(each.partition("=")[2]) for each in overrides if key_of(each) == "out" and each != "out=null"]
    axes = [_choices(each, groups) for each in overrides if key_of(each) != "out"]
    for job in itertools.product(*axes):
        varied = "_".join(choice for choice, axis in zip(job, axes, strict=True) if len(axis) > 1)
        name = re.sub(r"[^\w.-]+", "-", varied).strip("-") or "run"
        yield [*job, *(f"out={folder / name}" for folder in root)]


def _choices(override: str, groups: Collection[str]) -> list[str]:
    key, _, value = override.partition("=")
    if is_text(override) or names_options(override, groups):
        return [f"{key}={choice}" for choice in re.split(r",(?![^\[]*\])", value)]  # not within brackets
    try:
        parsed = OverridesParser.create().parse_override(override)
        return (
            [f"{key}={each}" for each in parsed.sweep_string_iterator()] if parsed.is_sweep_override() else [override]
        )
    except HydraException:
        raise InputError(
            f"cannot sweep over '{override}'; list the values, as in {key}=a,b or {key}=range(3)"
        ) from None


def _options(root_config: RootConfig, overrides: Sequence[str]) -> str:
    values = root_config.with_choices(overrides, complete=False)
    used = {group.partition("@")[0] for group in values.pop("chosen")}
    groups = "".join(
        f"  {name}: {', '.join(options)}\n" for name, options in root_config.groups().items() if name in used
    )
    settings = yaml.safe_dump(values, sort_keys=False, default_flow_style=None)
    return (f"groups:\n{groups}\n" if groups else "") + f"settings:\n{settings}"
