"""The only place that starts Ray. Left to its defaults, Ray queries cloud metadata addresses and listens on the LAN."""

import logging
import os
import secrets
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from configs.schema import InputError, one_line

OBJECT_STORE_BYTES = 2**29
MAX_FOLDER_BYTES = 39  # a socket's path may have 103, and Ray adds 64
# A cluster of ours offers no accelerators. On a TPU host, merely detecting them would query the metadata server.
NO_ACCELERATORS: dict[str, Any] = {"num_gpus": 0, "resources": {"TPU": 0}}
SYSTEM_CONFIG = {"max_direct_call_object_size": 2**22}  # a shard's features would just qualify for the slower store
LOW_PRIORITY = 15  # Ray's own niceness for workers


def guarded_ray(loopback: bool = True) -> Any:
    """Import Ray such that nodes which this process starts contact nobody."""
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"  # or each worker copies the working folder and runs uv again
    os.environ.setdefault("RAY_DEDUP_LOGS_SKIP_REGEX", "DeprecationWarning")  # RLlib warns about its own imports
    if loopback:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray
    from ray._private import node, ray_constants

    if not (hasattr(node.Node, "start_api_server") and hasattr(ray_constants, "ENABLE_RAY_CLUSTER")):
        raise InputError(f"Ray {ray.__version__} cannot be kept from contacting cloud metadata servers; use workers=0")
    # The API server makes those requests even with the dashboard and usage statistics switched off.
    node.Node.start_api_server = lambda *args, **kwargs: None  # type: ignore[method-assign]
    # A cluster of one machine never grows, and the process that would see to that takes a second to start.
    node.Node.start_monitor = lambda *args, **kwargs: None  # type: ignore[method-assign]
    if loopback:
        ray_constants.ENABLE_RAY_CLUSTER = False  # read at import, which may have come before ours
    return ray


@contextmanager
def ray_session(workers: int, address: str | None = None, learner_first: bool = False) -> Iterator[Any]:
    """Ray, on a private cluster that ends with the block, or on the existing one at `address`.

    `learner_first` is for a learner that works while they do, and would otherwise get a thirteenth of a laptop. Any
    other gives its workers the usual priority, since at a low one every busy program slows each step.
    """
    ray = guarded_ray(loopback=address is None or address.startswith(("127.", "localhost:")))
    if ray.is_initialized():  # the program that embeds us owns it
        yield ray
        return
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        if address:
            _join(ray, address)
        else:
            _provide_token()
            with _one_thread_each():
                ray.init(
                    address="local",
                    num_cpus=workers,  # Ray starts this many workers ahead of time, and in parallel
                    object_store_memory=OBJECT_STORE_BYTES,
                    include_dashboard=False,
                    logging_level=logging.ERROR,
                    _system_config={**SYSTEM_CONFIG, "worker_niceness": LOW_PRIORITY * learner_first},
                    _temp_dir=_temporary_folder(),
                    **NO_ACCELERATORS,
                )
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_terminate)  # Ray's handler would exit without saving
        yield ray
    finally:
        ray.shutdown(wait_for_processes=True)


def _join(ray: Any, address: str) -> None:
    if address == "local":  # Ray's word for starting a cluster
        raise InputError("ray_address=local names no cluster; leave it out for a private one")
    try:
        ray.init(address=address, logging_level=logging.ERROR)
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(f"cannot join the Ray cluster at {address}: {one_line(error)}") from None


def _provide_token() -> None:
    """Ray keeps its token under the home folder. Where it cannot, one that ends with this process does as well."""
    with suppress(OSError, RuntimeError):  # the latter if there is no home
        (folder := Path.home() / ".ray").mkdir(mode=0o700, exist_ok=True)
        if os.access(folder / "auth_token", os.R_OK) or os.access(folder, os.W_OK):
            return
    if "RAY_AUTH_TOKEN_PATH" not in os.environ:
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))


def _temporary_folder() -> str:
    """Where Ray keeps its logs and sockets. A scheduler's TMPDIR is often too long for the path of a socket."""
    for folder in filter(None, (os.getenv("RAY_TMPDIR"), tempfile.gettempdir(), "/tmp", "/var/tmp")):
        path = Path(folder, "ray").absolute()
        if os.name == "nt" or len(bytes(path)) <= MAX_FOLDER_BYTES:
            with suppress(OSError):
                path.mkdir(parents=True, exist_ok=True)
            if os.access(path, os.W_OK):
                return str(path)
    raise InputError("Ray needs a writable folder with a short path: set RAY_TMPDIR to one, or use workers=0")


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """Processes started in this block inherit single-threaded maths libraries."""
    added = [name for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS") if name not in os.environ]
    os.environ.update(dict.fromkeys(added, "1"))
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
