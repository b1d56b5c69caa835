import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from agents import compare
from configs.schema import InputError

HOSTILE = "=1+1 <img src=x> $^$ café"


def table(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def test_comparing_runs(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = trained("vision=none")
    for name, seed, vision, success in (
        ("a", 0, "none", 0.5),
        ("b", 1, "none", 0.6),
        ("c", 2, "none", 0.7),
        (HOSTILE, 0, HOSTILE, 1),
    ):
        folder = Path(shutil.copytree(source, name))
        config = (source / "config.yaml").read_text().replace("seed: 0", f"seed: {seed}")
        (folder / "config.yaml").write_text(config.replace("name: none", f"name: '{vision}'"), "utf-8")
        (folder / "metrics.json").write_text(
            json.dumps(json.loads((source / "metrics.json").read_text()) | {"success": success})
        )
    compare.main(compare.COMPARE, ["runs=*", "out=out"])
    alone, three = table(Path("out/results.csv"))
    half = 4.302653 * 0.1 / np.sqrt(3)
    assert [float(three[key]) for key in ("success", "success_low", "success_high")] == approx(
        [0.6, 0.6 - half, 0.6 + half], abs=1e-5
    )
    assert (alone["variant"], alone["success_low"]) == (f"'{HOSTILE}", "")
    assert table(Path("out/runs.csv"))[0]["run"] == f"'{HOSTILE}"
    assert "<img src=x>" not in Path("out/report.html").read_text("utf-8")
    with pytest.raises(InputError, match="no finished run"):
        compare.main(compare.COMPARE, ["runs=nothing/*"])
