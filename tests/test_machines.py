"""Commands on machines that are less kind than a laptop: a cluster's node, a full disk, a terminal that closes."""

import os
import pty
import signal
import subprocess
import sys
import time

import pytest

from agents import model_file
from tests.sandbox import ROOT, sandboxed

TRAIN = "python -m agents.train vision=none workers=0 num_envs=4 task.max_steps=50"
KERNEL = """
from sim.kernel import kernel

@kernel
def double(x):
    return 2 * x

assert double(21) == 42
"""


@pytest.mark.xdist_group("ray")
def test_ray_starts_with_a_long_tmpdir_and_a_read_only_home_and_contacts_nobody(tmp_path):
    (scratch := tmp_path / ("long" * 20)).mkdir()
    script = f"mount -t tmpfs -o ro none home; {TRAIN} vision=basic workers=1 steps=64 out=run"
    result = sandboxed(script, tmp_path, TMPDIR=scratch)
    assert (result.status, result.looked_up, result.unrouted) == (0, [], 0), result.errors
    assert model_file.load(tmp_path / "run").steps >= 64


@pytest.mark.parametrize(
    ("read_only", "cached"), [("", True), ("home", True), ("home shared", False)], ids=["home", "tmp", "none"]
)
def test_a_read_only_install_caches_its_kernels_wherever_that_is_safe(tmp_path, read_only, cached):
    (tmp_path / "double.py").write_text(KERNEL)
    (foreign := tmp_path / "tmp/auvnav-0").mkdir(0o700, parents=True)
    script = f"mount --bind -o ro {ROOT / 'sim'} {ROOT / 'sim'};"
    script += "mount -t tmpfs -o ro none home;" * ("home" in read_only)
    script += f"chmod 777 {foreign};" * ("shared" in read_only)
    result = sandboxed(
        f"{script} python double.py; python double.py", tmp_path, TMPDIR=tmp_path / "tmp", NUMBA_DEBUG_CACHE=1
    )
    assert (result.status, "data loaded" in result.output) == (0, cached), result.errors
    assert not (tmp_path / "__pycache__").exists()


def test_a_full_disk_is_one_line_and_the_same_command_works_once_there_is_room(tmp_path):
    (tmp_path / "program.py").write_text(f"""
import os, runpy, sys
for room, command in [
    (40, "evaluate model=pilot episodes=4 workers=0"),  # it fills while ffmpeg writes
    (20, "export model=pretrained"),
    (20, "compare runs={ROOT / "tests/released/v1/agent"}"),
]:
    name, *options = command.split()
    os.mkdir(name)
    for mount in (f"-t tmpfs -o size={{room}}k none", "-o remount,size=20m"):
        os.system(f"mount {{mount}} {{name}}")
        sys.argv[1:] = [*options, f"out={{name}}/out"]
        try:
            runpy.run_module(f"agents.{{name}}", run_name="__main__")
        except SystemExit as stop:
            assert stop.code == 2
""")
    result = sandboxed("python program.py", tmp_path)
    assert (result.status, result.output.count("saved")) == (0, 3), result.errors
    lines = result.errors.splitlines()
    assert len(lines) == 3 and all(line.startswith("error: ") and "No space left" in line for line in lines), lines


@pytest.mark.parametrize("nohup", [False, True])
def test_a_closed_terminal_saves_the_run_unless_it_is_under_nohup(tmp_path, nohup):
    ours, theirs = pty.openpty()
    command = [*["nohup"] * nohup, sys.executable, *TRAIN.split()[1:], "steps=100000000", f"out={tmp_path}"]
    output = subprocess.DEVNULL if nohup else theirs
    with subprocess.Popen(command, stdin=theirs, stdout=output, stderr=output) as run:
        try:
            while not (tmp_path / "last.pt").exists():
                assert run.poll() is None
                time.sleep(0.1)
            time.sleep(1)
            os.close(ours)
            for _ in range(3):  # from the kernel, the shell and uv
                run.send_signal(signal.SIGHUP)
                time.sleep(0.01)
            if nohup:
                with pytest.raises(subprocess.TimeoutExpired):
                    run.wait(3)
                return
            assert run.wait(60) == 130
        finally:
            run.kill()
            os.close(theirs)
    assert (
        model_file.load(tmp_path).steps == model_file.load(tmp_path / "last.pt").steps
    )  # only the stop writes model.pt
