import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from pytest import approx

from agents import compare
from agents.reports.variants import SavedRun, find_runs, variants_of
from agents.settings import TRAIN, TrainSettings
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


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Write a finished run with these options, without training it."""
    monkeypatch.chdir(tmp_path)

    def write(name, *overrides, **task):
        folder = Path(shutil.copytree(Path(__file__).parents[1] / "released/v1/agent", name))
        config = TrainSettings.checked(TRAIN.compose(overrides)).plain()
        (folder / "config.yaml").write_text(yaml.safe_dump(config | {"task": config["task"] | task}))

    return write


def names(pattern="*"):
    return [(variant.task, variant.name) for variant in variants_of(find_runs(pattern))]


def test_variants_are_named_as_on_the_command_line(saved):
    saved("a")
    saved("b", "vehicle=bluerov2", "water=ocean")
    saved("c", "vehicle=bluerov2", "vehicle.mass=14", "water=ocean")
    first, second, third = (name for _, name in names())
    assert first.startswith("basic ") and {"vehicle=bluerov2", "water=ocean"} <= set(first.split())
    assert "vehicle=bluerov2 vehicle.mass=14.0" in first + second
    assert {"vehicle=box", "water=pool"} <= set(third.split())


def test_names_stay_short_and_distinct_and_the_settings_are_listed(saved):
    for number in (1, 2):
        saved(f"run{number}", f"policy.layers={[number] * 30}".replace(" ", ""))
    compare.main(compare.COMPARE, ["runs=run*", "out=out"])
    rows = table(Path("out/settings.csv"))
    assert [(row["variant"], row["policy.layers"]) for row in rows] == [
        (f"basic policy=#{number}", str([number] * 30).replace(" ", "")) for number in (1, 2)
    ]


def test_each_task_is_ranked_alone(saved):
    saved("a")
    saved("b", "task.max_steps=500")
    saved("c", "task=pass")
    compare.main(compare.COMPARE, ["runs=*", "out=out"])
    assert [(row["task"], row["variant"]) for row in table(Path("out/results.csv"))] == [
        ("pass", "basic"),
        ("reach", "basic task.max_steps=4000"),
        ("reach", "basic task.max_steps=500"),
    ]
    _, passing, reaching = Path("out/report.html").read_text("utf-8").split("<h2>Task: ")
    assert (passing.count("<img"), "max_steps" in passing, "max_steps" in reaching) == (4, False, True)


def test_a_task_that_was_edited_under_its_old_name_is_another_task():
    stages = [{"task.name": "buoy", "task.stages": text} for text in ("[reach]", "[reach, hold]")]
    runs = [SavedRun(Path(), 0, settings, {}, {}) for settings in stages]
    assert [variant.task for variant in variants_of(runs)] == ["buoy #1", "buoy #2"]


def test_runs_may_be_a_list(saved):
    for name in ("a", "b", "c,d"):
        saved(name)
    for pattern, count in {"[a,b]": 2, "a,b": 2, "[ 'c,d', b* ]": 2, "[a,./a]": 1, "[ab]": 2, "c,d": 1}.items():
        assert len(find_runs(compare.COMPARE.compose([f"runs={pattern}"])["runs"])) == count, pattern
    with pytest.raises(InputError, match=r"typo in runs=\[a,typo\] matches no run"):
        find_runs("[a,typo]")
