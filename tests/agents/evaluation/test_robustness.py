import json

import pytest

from agents import evaluate
from agents.evaluation.robustness import robustness
from configs.compose import leaves
from configs.schema import InputError
from envs.make import env_settings


def changes(settings):
    """By condition, the settings that its env has other than the trained ones."""
    usual = dict(leaves(settings.model_dump()))

    def score(changed):
        differing = {key: value for key, value in leaves(changed.model_dump()) if usual[key] != value}
        return {"success": differing, "success_interval": None}

    return {row["condition"]: row["success"] for row in robustness(settings, {"": score})}


def test_each_condition_changes_one_setting_from_its_trained_value():
    own = ["camera.rotation=[10,2,0]", "camera.field_of_view=60", "vehicle.current=[0,0.2]"]
    rows = changes(env_settings(own, task="pass", vehicle="bluerov2", water="ocean"))
    assert [len(each) for each in rows.values()] == [0] + [1] * 11
    assert rows["Camera pitched 5° up"] == {"camera.rotation": (5, 2, 0)}
    assert rows["Field of view 5 % wider"] == {"camera.field_of_view": 63}
    assert rows["Murkier water"] == {"water.fog_density": (0.3, 0.45)}
    assert rows["Stronger current"] == {"vehicle.current": (0.3, 0.3)}


def test_conditions_that_do_not_apply_are_left_out():
    rows = changes(env_settings(["camera.field_of_view=150", "water.fog_density=[0,0]"]))
    assert [key for row in rows.values() for key in row] == [
        f"camera.{name}" for name in ("latency", "dropout", "rotation", "rotation", "field_of_view")
    ]


def test_the_table_stands_beside_the_servos_in_the_metrics_and_the_report(tmp_path, capsys):
    options = ["model=pilot", f"out={tmp_path}", "episodes=2", "video_episodes=0", "robustness=true"]
    evaluate.main(evaluate.EVALUATE, [*options, "water.fog_density=[3,3]", "task.max_steps=500"])
    rows = json.loads((tmp_path / "metrics.json").read_bytes())["robustness"]
    assert [(row["success"], row["servo_success"]) for row in rows] == [(1, 0)] * 8  # only the servo needs to see
    assert "water.fog_density=[3,4.5]" in (tmp_path / "report.html").read_text("utf-8")
    assert "Murkier water" in capsys.readouterr().out
    with pytest.raises(InputError, match="needs backend=twin"):
        evaluate.main(evaluate.EVALUATE, [*options, "backend=unity"])
