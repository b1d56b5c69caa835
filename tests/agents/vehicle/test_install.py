"""`.ci/run` names the Python of a vehicle's own install. Without that, import-linter holds the same line."""

import json
import os
import subprocess

import pytest

from agents import export
from tests.agents.vehicle.rig import Rig
from tests.representations.datasets.bag_files import compressed, write_bag
from tests.sandbox import ROOT

PYTHON = os.environ.get("AUVNAV_VEHICLE_PYTHON", "")


@pytest.mark.skipif(not PYTHON, reason="needs AUVNAV_VEHICLE_PYTHON")
def test_the_shipped_policy_flies_and_replays_with_no_torch_numba_or_ray(tmp_path):
    def flown(name, *options):
        command = [PYTHON, "-m", "agents.fly", f"model={model}", f"out={tmp_path / name}", *options]
        subprocess.run(command, cwd=ROOT, check=True, timeout=120)
        assert (tmp_path / name / "report.html").stat().st_size
        return json.loads((tmp_path / name / "metrics.json").read_text())["stop"]

    for name in ("torch", "numba", "ray"):
        assert subprocess.run([PYTHON, "-c", f"import {name}"], capture_output=True).returncode
    model = export.main(export.EXPORT, ["model=pretrained-pass", f"out={tmp_path}"])
    with Rig("picture=[480,480]").running() as rig:
        assert flown("flight", *rig.options, "arm=true", "limits.time=2") == "time_limit"
    assert rig.steered
    bag = write_bag(tmp_path / "dive", {"/bow": [compressed(rig.vehicle._picture)] * 3})
    assert flown("bag", f"video={bag}") == flown("video", f"video={tmp_path}/flight/camera.mp4") == "end_of_recording"
