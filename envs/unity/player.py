"""One player, a build or the editor: what both protocols share. Every wait is bounded, and every fault is named."""

import logging
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty
from typing import Any, ClassVar, Self

import numpy as np
from google.protobuf.message import DecodeError

from envs.batch import ACTIONS
from envs.settings import UnityBackend
from envs.unity.link import HOST, Call, Link
from envs.unity.process import Process

METHODS = {
    "api7": "/communicator_objects.UnityToExternal/Exchange",
    "current": "/communicator_objects.UnityToExternalProto/Exchange",
}
EDITOR_PORTS = {"api7": 5005, "current": 5004}
OK, GOODBYE = 200, 400  # a message's status
STEP, RESET = 0, 1  # a reply's command
NAVIGATION = {"CollectData": 0, "EnableNoise": 0, "Positive": 1}  # the scene's parameters outside data collection
POLL_SECONDS = 0.1
QUIT_SECONDS = 10

log = logging.getLogger(__name__)


class PlayerError(ChildProcessError):
    """A player failed, or is not the scene that we expect."""


class Player:
    """Subclasses supply the protocol's `Message` class and `greet`."""

    Message: ClassVar[Any]

    def __init__(self, settings: UnityBackend) -> None:
        self.settings, self.process = settings, None
        self.arrived = 0.0  # when its latest message did, by `time.perf_counter`
        self.closed = self._failed = self._keeps_log = False
        editor_port = settings.editor_port or EDITOR_PORTS[settings.protocol]
        self._link = Link(0 if settings.build else editor_port)
        if settings.build:
            # Both protocols' flags, so that a build of the other kind also calls us and not some default port.
            port = str(self._link.port)
            try:
                self.process = Process(settings.build, ["--port", port, "--mlagents-port", port, *settings.args])
            except BaseException:
                self._link.close()
                raise
        else:
            log.warning("waiting for the Unity editor on %s:%d: press Play", HOST, editor_port)

    @classmethod
    def launch(cls, settings: UnityBackend, count: int) -> list[Self]:
        """Start `count` players side by side and greet them. If one fails, none is left."""
        with ExitStack() as stack:
            players = []
            for _ in range(count):
                players.append(cls(settings))
                stack.callback(players[-1].close, patience=0)
            for player in players:
                player.greet()
            stack.pop_all()
        return players

    def greet(self) -> None:
        """Go through the handshake, which leaves the player waiting for its first reset."""
        raise NotImplementedError

    def send(self, **unity_input: Any) -> None:
        self._link.reply(self.Message(header={"status": OK}, unity_input=unity_input).SerializeToString())

    def receive(self) -> Any:
        """The player's next output."""
        call = self._next_call()
        if call.method != METHODS[self.settings.protocol]:
            spoken = next((name for name, method in METHODS.items() if method == call.method), None)
            wanted = f"protocol={self.settings.protocol}"
            raise self.fault(
                f"speaks protocol={spoken}, not {wanted}" if spoken else f"calls {call.method}, unlike {wanted}"
            )
        try:
            message = self.Message.FromString(call.request)
        except DecodeError:
            raise self.fault("sent a message that cannot be read") from None
        if message.header.status != OK:
            raise self.fault("was stopped")
        self.arrived = call.arrived
        return message.unity_output

    def _next_call(self) -> Call:
        connected = self.arrived > 0
        key = "timeout" if self.process or connected else "editor_timeout"
        seconds = getattr(self.settings, key)
        # Polls are counted rather than timed, so a run that was suspended does not blame its player on waking.
        for _ in range(max(round(seconds / POLL_SECONDS), 1)):
            with suppress(Empty):
                return self._link.calls.get(timeout=POLL_SECONDS)
            if self.process and (status := self.process.status) is not None:
                how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
                raise self.fault(how if connected else f"{how} before it connected")
        raise self.fault(f"{'was silent for' if connected else 'did not connect within'} {seconds:g} s (backend.{key})")

    def check_brain(self, names: Sequence[str]) -> None:
        if list(names) != [self.settings.brain]:
            found = f"the brains {', '.join(names)}" if names else "no brain under Python's control"
            raise self.fault(f"has {found}, where backend.brain={self.settings.brain} alone is expected")

    def check_size(self, what: str, found: int, wanted: int) -> None:
        if found != wanted:
            raise self.fault(f"has {found} {what}, not {wanted}")

    def check_actions(self, continuous: int, discrete: int) -> None:
        self.check_size("continuous actions", continuous, len(ACTIONS))
        self.check_size("discrete actions", discrete, 0)

    def numbers(self, values: Sequence[float], wanted: int) -> np.ndarray:
        self.check_size("vector observations", len(values), wanted)
        vector = np.array(values, np.float32)
        if not np.isfinite(vector).all():
            raise self.fault(f"sent NaN or infinity as observation {np.argmin(np.isfinite(vector))}")
        return vector

    def fault(self, what: str) -> PlayerError:
        """The error to raise. `what` completes "the Unity player ..."."""
        self._failed = True
        words = self.process and self.process.last_words()
        return PlayerError(self._about(what) + (f", which ends: {words}" if words else ""))

    def warn(self, what: str) -> None:
        log.warning("warning: %s", self._about(what))

    def _about(self, what: str) -> str:
        self._keeps_log = True
        if self.process:
            return f"the Unity player {what}; its log is {self.process.log}"
        return f"the Unity editor {what}; its log is in its Console window"

    def dismiss(self) -> None:
        """Ask it to quit, without waiting."""
        self._link.reply_forever(self.Message(header={"status": GOODBYE}).SerializeToString())

    @contextmanager
    def quitted(self, patience: float = QUIT_SECONDS) -> Iterator[None]:
        """Close it. Within the block it has gone, and its files are still there."""
        self.closed = True
        self.dismiss()
        try:
            if self.process:
                self.process.end(0 if self._failed else patience)
        finally:
            self._link.close()
        yield
        if self.process and not self._keeps_log:
            shutil.rmtree(self.process.folder, ignore_errors=True)

    def close(self, patience: float = QUIT_SECONDS) -> None:
        if not self.closed:
            with self.quitted(patience):
                pass


def close_all(players: Sequence[Player]) -> None:
    """They quit side by side, and share one allowance of time."""
    deadline = time.monotonic() + QUIT_SECONDS
    with ExitStack() as stack:
        for player in players:
            player.dismiss()
            stack.callback(lambda player=player: player.close(max(deadline - time.monotonic(), 0)))  # type: ignore[misc]
