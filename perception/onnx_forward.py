"""A traced perception in ONNX Runtime, which spares each worker torch's start-up time and memory."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from envs.batch import Arrays

# Frames go through in pieces of about this many bytes, so that the first layers' activations stay in the cache.
PIECE_BYTES = 120_000
# Once a stem has taken those layers, larger pieces spread the cost of the many small operations that are left.
STEM_PIECE_BYTES = 900_000


class Graph(NamedTuple):
    """Maps frames, state and reset to some features, then the next state."""

    onnx: bytes
    stem: Callable[[np.ndarray], list[np.ndarray]] | None = None  # from the frames, the inputs named in `exits`
    exits: Sequence[str] = ()


def session_of(graph: bytes, threads: int = 1) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxForward:
    """`names` are those of the graph's features. Each thread takes whole pieces, so they never wait for each other."""

    def __init__(self, graph: Graph, names: Sequence[str], threads: int) -> None:
        self.graph, self._names, self._threads = graph, tuple(names), threads

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.graph, self._names, self._threads)

    @cached_property
    def _session(self) -> tuple[Any, set[str]]:
        session = session_of(self.graph.onnx)
        return session, {each.name for each in session.get_inputs()}  # the exporter drops inputs that nothing reads

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._threads)

    def __call__(self, frames: np.ndarray, state: np.ndarray, reset: np.ndarray) -> tuple[Arrays, np.ndarray]:
        (session, wanted), (_, stem, exits) = self._session, self.graph

        def run(rows: slice) -> list[np.ndarray]:
            inputs = {"frames": frames[rows], "state": state[rows], "reset": reset[rows]}
            if stem:
                inputs.update(zip(exits, stem(frames[rows]), strict=True))
            return session.run(None, {name: inputs[name] for name in wanted})

        count = min(math.ceil(frames.nbytes / (STEM_PIECE_BYTES if stem else PIECE_BYTES)) or 1, len(frames))
        pieces = [slice(*ends) for ends in pairwise(len(frames) * k // count for k in range(count + 1))]
        results = (self._pool.map if min(count, self._threads) > 1 else map)(run, pieces)
        *features, after = map(np.concatenate, zip(*results, strict=True))
        return dict(zip(self._names, features, strict=True)), after
