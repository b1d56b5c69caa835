import os
from pathlib import Path

import pytest

from configs.output import AlreadyRun, atomic, claimed, is_finished, reopened, write_metrics
from configs.schema import InputError, Settings


class Job(Settings):
    seed: int


FIRST, SECOND = Job(seed=1), Job(seed=2)


def killed(out, *written):
    """Leave `out` as a command does that dies with no chance to clean up."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        with claimed(out, "run", FIRST, ["table.csv", "model.pt", "last.pt"]):
            for name in written:
                (out / name).write_text("work")
            os._exit(0)
    finally:
        os._exit(1)


def test_a_run_is_never_overwritten_nor_written_by_two(tmp_path):
    with claimed(tmp_path, "run", FIRST):
        for second in (reopened(tmp_path, FIRST), claimed(tmp_path, "run", FIRST)):
            with pytest.raises(InputError, match="still writing"), second:
                pass
        write_metrics(tmp_path, {})
    for settings in (FIRST, SECOND):
        with pytest.raises(InputError, match="already holds a run") as refusal, claimed(tmp_path, "run", settings):
            pass
        assert getattr(refusal.value, "finished", False) == (settings == FIRST)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config.yaml", "metrics.json"]


def test_a_users_own_config_file_is_kept(tmp_path):
    (tmp_path / "config.yaml").write_text("seed: 1  # mine")
    for _ in range(2):
        with pytest.raises(InputError, match=r"config\.yaml"), claimed(tmp_path, "run", FIRST):
            pass
    assert [path.read_text() for path in tmp_path.iterdir()] == ["seed: 1  # mine"]


def test_a_run_that_fails_before_writing_leaves_nothing(tmp_path):
    with pytest.raises(InputError), claimed(tmp_path / "out", "run", FIRST):
        raise InputError
    assert not list(tmp_path.iterdir())


def test_a_kill_during_start_up_leaves_a_folder_for_any_settings(tmp_path):
    killed(tmp_path)
    assert (tmp_path / "config.yaml").exists()
    with claimed(tmp_path, "run", SECOND):
        assert "2" in (tmp_path / "config.yaml").read_text()


def test_only_the_same_command_replaces_what_a_failed_one_wrote(tmp_path):
    killed(tmp_path, "table.csv", "metrics.json", "notes.txt")
    with pytest.raises(InputError, match="already holds"), claimed(tmp_path, "run", SECOND, ["table.csv"]):
        pass
    with claimed(tmp_path, "run", FIRST, ["table.csv"]):
        assert [path.name for path in tmp_path.iterdir() if path.read_text() == "work"] == ["notes.txt"]


@pytest.mark.parametrize("weights", ["model.pt", "last.pt"])
def test_trained_weights_are_never_replaced(tmp_path, weights):
    killed(tmp_path, weights)
    with pytest.raises(InputError) as refusal, claimed(tmp_path, "run", FIRST, ["model.pt", "last.pt"]):
        pass
    assert Path(tmp_path, weights).read_text() == "work"
    assert isinstance(refusal.value, AlreadyRun) == ("resume=" in str(refusal.value)) == (weights == "last.pt")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "model.pt").write_text("old")
    with pytest.raises(OSError, match=r"full: .*model\.pt"), atomic(path) as file:
        file.write(b"half")
        raise OSError(28, "full")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_run_is_not_finished_with_an_optional_setting_that_it_lacked(tmp_path):
    class Job(Settings):
        size: int
        thorough: bool = False

    with claimed(tmp_path, "job", Job(size=1)):
        (tmp_path / "metrics.json").touch()
    assert is_finished(str(tmp_path), Job(size=1))
    assert not is_finished(str(tmp_path), Job(size=1, thorough=True))
