import itertools
import os
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from envs.make import build, env_settings
from tests.unity.stand_in import api7, current

PLAYERS = Path(__file__).parents[2] / "unity"
SIZE = (24, 32)


@pytest.fixture(autouse=True)
def no_player_is_left(monkeypatch, tmp_path):
    """Also lets the stand-in's `env python` find this interpreter, and keeps players' folders within the test's."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = set(psutil.Process().children())
    yield
    assert not set(psutil.Process().children()) - before


@pytest.fixture(params=["api7", "current"])
def protocol(request):
    return request.param


@pytest.fixture
def built():
    """Overrides for the stand-in as a separate program."""

    def overrides(protocol, *args, size=SIZE):
        arguments = ",".join(map(str, ["--size", *size, *args]))
        program = PLAYERS / f"{protocol}_player.py"
        return ["backend=unity", f"protocol={protocol}", f"backend.build={program}", f"backend.args=[{arguments}]"]

    return overrides


@pytest.fixture(scope="session")
def free_ports(worker_id):
    """Ports that stay free: below those that the system hands out, and apart for each test worker."""
    first = 20000 + 200 * (0 if worker_id == "master" else int(worker_id.removeprefix("gw")))

    def ports():
        for port in range(first, first + 200):
            with suppress(OSError):
                socket.create_server(("127.0.0.1", port)).close()
                yield port

    return ports()


@pytest.fixture
def editor(tmp_path, free_ports):
    """Overrides for the stand-in as an editor. It runs in a thread, which spares each test a second of imports."""
    threads, numbers = [], itertools.count()

    def overrides(protocol, *args, size=SIZE):
        port = next(free_ports)
        project = tmp_path / f"project-{next(numbers)}"
        (project / "csv").mkdir(parents=True)
        argv = ["--port", port, "--mlagents-port", port, "--folder", project, "--size", *size, *args]
        play = {"api7": api7.play, "current": current.play}[protocol]
        threads.append(threading.Thread(target=play, args=[list(map(str, argv))], daemon=True))
        threads[-1].start()
        return [
            "backend=unity",
            f"backend.protocol={protocol}",
            f"backend.editor_port={port}",
            f"backend.editor_project='{project}'",
            "backend.editor_timeout=30",
        ]

    yield overrides
    for thread in threads:
        thread.join(10)
        assert not thread.is_alive()


@pytest.fixture
def opened(no_player_is_left, editor):
    """Builds batches with no autoreset, and closes them."""
    envs = []

    def open_env(overrides, num_envs=1, size=SIZE):
        envs.append(build(env_settings(overrides), num_envs, size))
        return envs[-1]

    yield open_env
    for env in envs:
        env.close()
