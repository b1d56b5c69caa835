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
