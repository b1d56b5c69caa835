from dataclasses import replace

import pytest

from agents.settings import TRAIN, TrainSettings
from configs import command
from configs.output import atomic, claimed, reopened
from configs.schema import InputError, Settings


class Nothing(Settings):
    pass


@pytest.mark.parametrize("path", ["a b/café (1)", "x=1,y", "007", "${oc.env:HOME}", "it's\\", "[a]*"])
def test_a_path_arrives_as_typed(path):
    assert TRAIN.compose([f"out={path}"])["out"] == path


def test_a_sweep_gives_each_job_a_folder():
    assert list(command.sweep(["seed=range(2)", "policy.layers=[8,8],[4]", "steps=5", "out=o"])) == [
        [f"seed={seed}", f"policy.layers={layers}", "steps=5", f"out=o/seed-{seed}_policy.layers-{name}"]
        for seed in (0, 1)
        for layers, name in (("[8,8]", "8-8"), ("[4]", "4"))
    ]


@pytest.mark.parametrize("vision", TRAIN.groups()["vision"])
def test_every_vision_option_composes(vision):
    assert TrainSettings.checked(TRAIN.compose([f"vision={vision}"])).vision.name == vision


def test_a_users_file_may_not_hide_behind_a_built_in_one(tmp_path):
    (tmp_path / "vehicle").mkdir()
    (tmp_path / "vehicle/box.yaml").write_text("mass: 35")
    with pytest.raises(InputError, match="rename it"):
        replace(TRAIN, folders=(*TRAIN.folders, str(tmp_path))).compose()


def test_a_run_is_never_overwritten_nor_written_by_two(tmp_path):
    with (
        claimed(tmp_path, "run", Nothing()),
        pytest.raises(InputError, match="still writing"),
        reopened(tmp_path, Nothing()),
    ):
        pass
    with pytest.raises(InputError, match="already holds a run"), claimed(tmp_path, "run", Nothing()):
        pass


def test_a_run_that_fails_before_writing_leaves_nothing(tmp_path):
    with pytest.raises(InputError), claimed(tmp_path / "out", "run", Nothing()):
        raise InputError
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "model.pt").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as file:
        file.write(b"half")
        raise OSError("full")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
