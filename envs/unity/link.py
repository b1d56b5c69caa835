"""The gRPC server that a player calls. In ML-Agents, Python is the server: each request waits for our next reply."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple

import grpc

from configs.schema import InputError

HOST = "127.0.0.1"  # the protocol has no authentication
MAX_MESSAGE_BYTES = 2**28
# gRPC shares ports by default, which would let two runs take each other's players.
OPTIONS = (("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES))


class Call(NamedTuple):
    method: str
    request: bytes
    arrived: float  # s, by `time.perf_counter`


class Link(grpc.GenericRpcHandler):
    """Accepts any method, so that a player of the wrong protocol can be named as such. Port 0 is any free one."""

    def __init__(self, port: int) -> None:
        self.calls: SimpleQueue[Call] = SimpleQueue()
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        self._farewell: bytes | None = None
        self._server = grpc.server(_DaemonThreads(), [self], options=OPTIONS)
        try:
            self.port = self._server.add_insecure_port(f"{HOST}:{port}")
        except RuntimeError:
            raise InputError(f"cannot listen on {HOST}:{port}; is another run waiting for the editor?") from None
        self._server.start()

    def reply(self, message: bytes) -> None:
        self._replies.put(message)

    def reply_forever(self, farewell: bytes) -> None:
        """Answer the waiting call, and every later one, with `farewell`."""
        self._farewell = farewell
        self._replies.put(farewell)

    def close(self) -> None:
        self._server.stop(grace=1).wait()  # the grace lets the farewell out

    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler:
        return grpc.unary_unary_rpc_method_handler(partial(self._serve, details.method))

    def _serve(self, method: str, request: bytes, context: grpc.ServicerContext) -> bytes:
        self.calls.put(Call(method, request, time.perf_counter()))
        reply = self._replies.get()
        if reply is self._farewell:
            self._replies.put(reply)
        return reply


class _DaemonThreads(Executor):
    """Python joins a thread pool at exit, so a program that never closed its env would hang on the waiting call."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        future: Future = Future()
        threading.Thread(target=lambda: future.set_result(function(*args, **kwargs)), daemon=True).start()
        return future
