"""A traced perception in ONNX Runtime, which spares each worker torch's start-up time and memory."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

import configs  # noqa: F401  # it turns ONNX Runtime's telemetry off. A vehicle has nothing of `envs` to import

# Frames go through in pieces of about this many bytes, so that the first layers' activations stay in the cache.
PIECE_BYTES = 240_000


def session_of(graph: bytes, threads: int = 1) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxForward:
    """The graph maps frames, state and reset to the features in `names`, then the next state.

    Each thread takes whole pieces of the batch, so they never wait for each other.
    """

    def __init__(self, graph: bytes, names: Sequence[str], threads: int) -> None:
        self._graph, self._names, self._threads = graph, tuple(names), threads

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._graph, self._names, self._threads)

    @cached_property
    def _session(self) -> tuple[Any, set[str]]:
        session = session_of(self._graph)
        return session, {each.name for each in session.get_inputs()}  # the exporter drops inputs that nothing reads

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._threads)

    def __call__(self, frames: np.ndarray, state: np.ndarray, reset: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
        session, wanted = self._session

        def run(rows: slice) -> list[np.ndarray]:
            inputs = {"frames": frames[rows], "state": state[rows], "reset": reset[rows]}
            return session.run(None, {name: inputs[name] for name in wanted})

        count = min(math.ceil(frames.nbytes / PIECE_BYTES) or 1, len(frames))
        pieces = [slice(*ends) for ends in pairwise(len(frames) * k // count for k in range(count + 1))]
        results = (self._pool.map if min(count, self._threads) > 1 else map)(run, pieces)
        *features, after = map(np.concatenate, zip(*results, strict=True))
        return dict(zip(self._names, features, strict=True)), after
