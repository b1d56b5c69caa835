"""The signals that, like Ctrl-C, ask a command to save and stop."""

import signal
from typing import Any


def stop_signals() -> list[signal.Signals]:
    """A scheduler's SIGTERM, and a closed terminal's SIGHUP unless `nohup` says to run on. Windows has no SIGHUP."""
    numbers = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    return [each for each in numbers if signal.getsignal(each) != signal.SIG_IGN]


def interrupt_on_stop_signals() -> None:
    """Only the first interrupts: a shell or `uv run` repeats it, which would cut the saving short."""

    def interrupt(*_: Any) -> None:
        for number in stop_signals():
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in stop_signals():
        signal.signal(number, interrupt)
