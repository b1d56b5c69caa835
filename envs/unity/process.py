"""A build as a running process that cannot outlive this one."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from configs.schema import InputError

# The guard leads the player's process group and kills it when its input ends, as that does however this process dies.
# A group also covers whatever a wrapper script starts, and keeps the terminal's Ctrl-C from cutting a clean quit short.
GUARD = ("/bin/sh", "-c", "read _; kill -s KILL 0")
QUOTED_CHARACTERS = 200


def executable_of(build: Path) -> Path:
    program = next(build.glob("Contents/MacOS/*"), build) if build.suffix == ".app" else build
    if program.is_dir():
        raise InputError(f"backend.build={build} is a folder; name the program in it (.x86_64, .exe or .app)")
    if not program.is_file():
        raise InputError(f"no Unity build at {build}")
    if not os.access(program, os.X_OK):
        raise InputError(f"the Unity build {program} is not executable; run chmod +x on it")
    return program


class Process:
    """It runs in a temporary folder of its own, where its log and whatever else it writes can be told from others'."""

    def __init__(self, build: Path, arguments: Sequence[str]) -> None:
        program = executable_of(build)
        self.folder = Path(tempfile.mkdtemp(prefix="auvnav-unity-"))
        self.log = self.folder / "player.log"
        self._guard = subprocess.Popen(GUARD, stdin=subprocess.PIPE, process_group=0) if os.name == "posix" else None
        try:
            with self.log.open("ab") as log:
                self._player = subprocess.Popen(
                    [program, "-logFile", self.log, *arguments],
                    cwd=self.folder,
                    env={**os.environ, "no_proxy": "localhost,127.0.0.1"},  # or its gRPC would call us through a proxy
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    process_group=self._guard.pid if self._guard else None,
                )
        except OSError as error:
            self._release_guard()
            self.log.unlink(missing_ok=True)
            self.folder.rmdir()
            raise InputError(f"cannot run the Unity build {program}: {error.strerror}") from None

    @property
    def status(self) -> int | None:
        """The exit status, negative for a signal; None while it runs."""
        return self._player.poll()

    def last_words(self) -> str:
        """The end of its log, on one line."""
        with self.log.open("rb") as log:
            log.seek(max(self.log.stat().st_size - QUOTED_CHARACTERS, 0))
            return " ".join(log.read().decode(errors="replace").split())

    def end(self, patience: float) -> None:
        """Give it `patience` seconds to quit, then kill whatever is left."""
        try:
            with suppress(subprocess.TimeoutExpired):
                self._player.wait(patience)
        finally:
            self._release_guard()
            self._player.kill()
            self._player.wait()

    def _release_guard(self) -> None:
        if self._guard and self._guard.returncode is None:
            self._guard.communicate()
