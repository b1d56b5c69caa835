"""Refuse work that cannot fit in memory. Left to try, it would end in a traceback or be killed without a word."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from configs.schema import InputError


def require_memory(n_bytes: float, what: str, advice: str) -> None:
    """Raise an `InputError` that reads "`what` would take ...; `advice`" unless `n_bytes` can be had."""
    if n_bytes > (limit := memory_limit()):
        raise InputError(
            f"{what} would take about {n_bytes / 2**30:,.1f} GiB of memory, "
            f"and this machine allows {limit / 2**30:,.1f}; {advice}"
        )


def memory_limit() -> int:
    """In bytes: the machine's memory, or less where a container, a scheduler or `ulimit -v` says so."""
    limits = [psutil.virtual_memory().total]
    if psutil.LINUX:
        limits += _cgroup_limits(Path("/"))
        process = psutil.Process()
        if (addresses := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
            # That limit also counts what is mapped and never touched, which is gigabytes once torch is imported.
            used = process.memory_info()
            limits.append(max(addresses - (used.vms - used.rss), 1))
    return min(limit for limit in limits if limit > 0)


def _cgroup_limits(root: Path) -> Iterator[int]:
    """Those of this process's control group and of every group above it, under either version of the interface."""
    with suppress(FileNotFoundError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, path = line.split(":", 2)
            name = "memory.limit_in_bytes" if controller else "memory.max"
            group = Path(path.lstrip("/"))
            for each in (group, *group.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    yield int((root / "sys/fs/cgroup" / controller / each / name).read_text())
