"""What holds in both protocols: ports, processes, faults and frames."""

import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest

from configs.schema import InputError
from envs.make import env_settings
from envs.unity import player
from envs.unity.api7_player import Api7Player
from envs.unity.player import PlayerError
from envs.unity.process import executable_of

PLAYERS = Path(__file__).parents[2] / "unity"
TURN = np.array([[0, 0, -0.1, 1.0]])


def listening():
    sockets = psutil.Process().net_connections()
    return {(each.laddr.ip.removeprefix("::ffff:"), each.laddr.port) for each in sockets if each.status == "LISTEN"}


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def test_runs_find_their_own_ports_on_loopback(opened, built):
    before = listening()
    opened(built("api7"))
    opened(built("current"))
    assert [host for host, _ in listening() - before] == ["127.0.0.1"] * 2


def test_twenty_cycles_leave_nothing_and_closing_twice_is_harmless(opened, built, tmp_path):
    before, files = listening(), []
    for cycle in range(20):
        env = opened(built(["api7", "current"][cycle % 2]), size=None)
        env.close()
        env.close()
        env.close_extras()
        files.append(psutil.Process().num_fds())
    assert listening() == before
    assert files[-1] - files[1] < 10
    assert not list(tmp_path.glob("auvnav-unity-*"))


def test_gymnasium_makes_it_with_the_twins_spaces(editor, protocol):
    overrides = editor(protocol, size=(48, 48))[2:]
    with gymnasium.make("AUVNav/UnityGate-v0", protocol=protocol, overrides=overrides, image_size=(24, 24)) as env:
        twin = gymnasium.make("AUVNav/Gate-v0", image_size=(24, 24))
        assert (env.observation_space, env.action_space) == (twin.observation_space, twin.action_space)
        assert env.reset(seed=0)[0] in env.observation_space
        assert env.step(TURN[0])[0] in env.observation_space


@pytest.mark.parametrize("size", [(32, 32), (16, 32)])
def test_a_large_square_picture_becomes_the_twins_small_frame(opened, editor, size):
    unity, twin = opened(editor("current", size=(128, 128)), size=size), opened([], size=size)
    ours, theirs = (env.reset(seed=1)[0]["image"].astype(int) for env in (unity, twin))
    large = opened([], size=(128, 128)).reset(seed=1)[0]["image"]
    band = large[0, 64 - 2 * size[0] : 64 + 2 * size[0]]
    np.testing.assert_allclose(ours[0], band.reshape(size[0], 4, 32, 4, 3).mean((1, 3)), atol=1)
    assert np.abs(ours - theirs).mean() < 3  # the twin samples its background at points


def test_a_picture_that_has_to_be_stretched_gives_a_warning(opened, editor, caplog):
    opened(editor("api7", size=(18, 32)), size=(32, 32)).reset()
    assert "18 px high and 32 wide, which are stretched" in caplog.text


@pytest.mark.parametrize(
    ("frames", "action"), [("blank", TURN), ("frozen", TURN), ("live", TURN), ("frozen", 0 * TURN)]
)
def test_frames_that_stand_still_in_motion_give_one_warning(opened, editor, caplog, protocol, frames, action):
    env = opened(editor(protocol, "--frames", frames, "--seed", 0))
    env.reset(seed=0)
    for _ in range(25):
        env.step(action)
    expected = [frames] if frames != "live" and action.any() else []
    assert re.findall(r"sends (\w+) frames while the vehicle moves", caplog.text) == expected


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--brain", "Other"], "has the brains Other, where backend.brain=AgentLearningBrain"),
        (["--actions", 5], "has 5 continuous actions, not 4"),
        (["--extra-observations", 2], "has (21|39) vector observations, not (19|37)"),
        (["--version", "0.9"], "speaks ML-Agents .*0.9, not"),
        (["--frames", "garbled"], "not a readable PNG"),
    ],
)
def test_another_scene_is_refused(opened, editor, protocol, args, cause):
    with pytest.raises(PlayerError, match=cause):
        opened(editor(protocol, *args)).reset()


def fault_of(opened, overrides, cause):
    """The log that the error names."""
    with pytest.raises(PlayerError, match=cause) as caught:
        opened(overrides).reset()
    assert "\n" not in str(caught.value)
    return Path(re.search(r"its log is (.*?player\.log)", str(caught.value))[1]).read_text()


def test_the_wrong_protocol_is_named(opened, built, protocol):
    other = {"api7": "current", "current": "api7"}[protocol]
    fault_of(
        opened, [*built(protocol), f"backend.protocol={other}"], f"speaks protocol={protocol}, not protocol={other}"
    )


def test_a_crash_is_named_with_the_log(opened, built):
    assert "Segmentation" in fault_of(opened, built("current", "--crash-at", 1), "killed by signal 9.*Segmentation")


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("echo no display; exit 3", "exited with status 3 before it connected.*no display"),
        ("sleep 600", r"did not connect within 0.3 s \(backend.timeout\)"),
    ],
)
def test_a_build_that_never_connects_is_named(opened, tmp_path, program, cause):
    build = script(tmp_path / "my builds" / "é.x86_64", f"#!/bin/sh\n{program}\n")
    fault_of(opened, ["backend=unity", f"backend.build={build}", "backend.timeout=0.3"], cause)


def test_a_player_that_falls_silent_is_named(built):
    (hung,) = Api7Player.launch(env_settings(built("api7", "--hang-at", 2)).backend, 1)
    hung.settings = hung.settings.model_copy(update={"timeout": 0.3})  # its start-up had to be given longer
    hung.restart({})
    with pytest.raises(PlayerError, match=r"was silent for 0.3 s .*player\.log"):
        hung.report()
    hung.close()


def test_what_is_no_build_is_refused(opened, tmp_path):
    (tmp_path / "plain").touch()
    script(tmp_path / "foreign.exe", "MZ")
    causes = {"absent": "no Unity build at", ".": "is a folder", "plain": "chmod", "foreign.exe": "cannot run"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            opened(["backend=unity", f"backend.build={tmp_path / name}"])
    assert not list(tmp_path.glob("auvnav-unity-*"))
    program = script(tmp_path / "Scene.app/Contents/MacOS/Transdec", "")
    assert executable_of(tmp_path / "Scene.app") == program


def test_waiting_for_the_editor_is_announced_and_bounded(opened, caplog, free_ports):
    port = next(free_ports)
    with socket.create_server(("127.0.0.1", port)):
        overrides = ["backend=unity", f"backend.editor_port={port}", "backend.editor_timeout=0.2"]
        with pytest.raises(InputError, match=f"cannot listen on 127.0.0.1:{port}"):
            opened(overrides)
    with pytest.raises(PlayerError, match=r"editor did not connect within 0.2 s \(backend.editor_timeout\)"):
        opened(overrides)
    assert f"127.0.0.1:{port}: press Play" in caplog.text


def test_a_player_that_will_not_quit_is_killed(opened, built, monkeypatch):
    monkeypatch.setattr(player, "QUIT_SECONDS", 0.2)
    before, env = set(psutil.Process().children()), opened(built("api7", "--stubborn"))
    family = set(psutil.Process().children()) - before
    env.close()
    assert family
    assert not any(each.is_running() for each in family)


PARENT = """
import sys
from envs.settings import UnityBackend
from envs.unity.api7_player import Api7Player
players = Api7Player.launch(UnityBackend.model_validate_json(sys.argv[1]), 1)
print(flush=True)
raise RuntimeError(input())
"""


@pytest.mark.parametrize("end", ["exception", "SIGINT", "SIGKILL"])
def test_no_player_outlives_a_parent_that_never_closes_it(built, tmp_path, end):
    wrapper = script(tmp_path / "wrapper", f'#!/bin/sh\n"{PLAYERS}/api7_player.py" "$@"\nsleep 600\n')
    backend = env_settings([*built("api7", "--stubborn"), f"backend.build={wrapper}"]).backend
    command, pipes = [sys.executable, "-c", PARENT, backend.model_dump_json()], dict.fromkeys(("stdin", "stdout"), -1)
    with subprocess.Popen(command, **pipes, env={**os.environ, "TMPDIR": str(tmp_path)}) as parent:
        parent.stdout.readline()
        family = psutil.Process(parent.pid).children(recursive=True)
        if end == "exception":
            parent.stdin.close()
        else:
            parent.send_signal(getattr(signal, end))
        parent.wait(30)
    assert len(family) == 3  # the guard, the wrapper and the player
    for _ in range(100):
        if not (family := [each for each in psutil.wait_procs(family, 0.1)[1] if each.status() != "zombie"]):
            break
    assert not family
