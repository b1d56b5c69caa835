"""No command contacts anybody, or leaves an identifier behind."""

import os
import subprocess
import sys

import pytest

from tests.sandbox import ROOT, sandboxed

# Ends the process at the moment that ONNX Runtime would load, so a failure here lets nothing out.
AT_THE_IMPORT = """
import os, runpy, sys
def check(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        os._exit(42 if os.environ.get("ORT_DISABLE_TELEMETRY") == "1" else 1)
sys.addaudithook(check)
"""
USERS_OF_ONNX_RUNTIME = [
    path
    for folder in ("agents", "benchmarks", "envs", "examples", "perception", "representations")
    for path in sorted((ROOT / folder).rglob("*.py"))
    if "import onnxruntime" in path.read_text("utf-8")
]


@pytest.mark.parametrize("path", USERS_OF_ONNX_RUNTIME, ids=lambda path: path.name)
def test_a_file_that_uses_onnx_runtime_silences_it_first_even_if_loaded_alone(path):
    """As on the worker of a cluster that we join, which inherits nothing from the command."""
    program = f"{AT_THE_IMPORT}runpy.run_path({str(path)!r})\nimport onnxruntime"
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT, env=environment).returncode == 42


def test_the_sandbox_sees_a_look_up_by_native_code(tmp_path):
    assert sandboxed("getent hosts nobody.invalid", tmp_path).looked_up == ["nobody.invalid"]


def test_the_sandbox_sees_a_connection_that_has_no_route(tmp_path):
    """Loopback itself serves as the far host, once its address is taken away."""
    program = "from tests.sandbox import *; set_loopback(SIOCSIFADDR, socket.AF_INET); "
    program += "socket.create_connection(('127.0.0.1', 53), 1)"
    assert sandboxed(f'python -c "{program}"', tmp_path).unrouted


def test_no_command_looks_a_host_up_or_leaves_an_identifier(tmp_path):
    """Between them they load ONNX Runtime, ultralytics, TensorBoard, ffmpeg and the hub's libraries.

    Ray is in `test_machines.py`.
    """
    small = "dataset.train=8 dataset.val=4 dataset.test=4 dataset.clips={train:1,val:0,test:0}"
    commands = [
        "agents.train vision=basic workers=0 num_envs=4 steps=64 task.max_steps=50 out=run",
        "agents.evaluate model=run episodes=2 workers=0 out=evaluation",
        "agents.compare runs=run out=comparison",
        "agents.export model=run out=export",
        f"representations.generate dataset=robosub {small} out=data",
        "representations.train model=yolo data=data steps=1 out=yolo",
        "representations.evaluate model=yolo task=detection data=data out=detection",
    ]
    (tmp_path / "program.py").write_text(f"""
import runpy, sys
for command in {commands}:
    name, *sys.argv[1:] = command.split()
    runpy.run_module(name, run_name="__main__")
import diffusers, timm, trackeval, transformers
assert {{"onnxruntime", "ultralytics"}} <= set(sys.modules)
""")
    script = f"python program.py; python {ROOT}/examples/run_controller.py export/controller.onnx"
    result = sandboxed(script, tmp_path, MPLCONFIGDIR=tmp_path / "fonts")
    assert (result.status, result.looked_up, result.unrouted) == (0, [], 0), result.errors
    assert [path for path in (tmp_path / "home").rglob("*") if path.is_file()] == []
