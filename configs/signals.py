"""The signals that, like Ctrl-C, ask a command to save and stop: a scheduler's SIGTERM, a closed terminal's SIGHUP."""

import os
import select
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]  # Windows has no SIGHUP


def on_stop_signals(handler: Callable[..., Any]) -> None:
    """Only the first is passed on: a shell or `uv run` repeats it, which would cut the saving short."""
    heeded = [each for each in STOP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN]  # `nohup` says to run on

    def once(number: int, frame: Any) -> None:
        for each in heeded:
            signal.signal(each, signal.SIG_IGN)
        if number != signal.SIGTERM:
            _drop_closed_output()
        handler(number, frame)

    for each in heeded:
        signal.signal(each, once)


@contextmanager
def deferred_interrupt(*also: str) -> Iterator[threading.Event]:
    """Within the block, Ctrl-C and the stop signals only set an event, so that what is saved is never half done.

    So do the signals named in `also`, where the system has them.
    """
    event, previous = threading.Event(), {}
    if threading.current_thread() is threading.main_thread():
        keys = [each for each in signal.Signals if each.name in ("SIGINT", *also)]
        previous = {each: signal.getsignal(each) for each in (*keys, *STOP_SIGNALS)}
        for each in keys:
            signal.signal(each, lambda *_: event.set())
        on_stop_signals(lambda *_: event.set())
    try:
        yield event
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _drop_closed_output() -> None:
    """Printing to a terminal or a pipe that has gone would raise in the middle of saving."""
    outputs = select.poll()
    for descriptor in (1, 2):
        outputs.register(descriptor, select.POLLHUP)
    for descriptor, _ in outputs.poll(0):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
