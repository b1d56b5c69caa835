"""A traced perception in ONNX Runtime, which spares each worker torch's start-up time and memory."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from envs.batch import Arrays

# Frames go through in pieces of about this many bytes, so that the first layers' activations stay in the cache.
PIECE_BYTES = 120_000


def session_of(graph: bytes, threads: int = 1) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxRunner:
    """`graph` maps frames, state and reset to the features in `names`, then the next state."""

    def __init__(self, graph: bytes, names: Sequence[str], threads: int) -> None:
        self._graph, self._names, self._threads = graph, tuple(names), threads

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    @cached_property
    def _session(self) -> tuple[Any, set[str]]:
        session = session_of(self._graph, self._threads)
        return session, {each.name for each in session.get_inputs()}  # the exporter drops inputs that nothing reads

    def __call__(self, frames: np.ndarray, state: np.ndarray, reset: np.ndarray) -> tuple[Arrays, np.ndarray]:
        session, wanted = self._session
        inputs = {"frames": frames, "state": state, "reset": reset}
        size = max(PIECE_BYTES // frames[0].nbytes, 1) * self._threads
        pieces = [
            session.run(None, {name: inputs[name][start : start + size] for name in wanted})
            for start in range(0, len(frames), size)
        ]
        *features, state = map(np.concatenate, zip(*pieces, strict=True))
        return dict(zip(self._names, features, strict=True)), state
