"""Budgets and sizes come from the files that were chosen, whatever those are called."""

import shutil
from dataclasses import replace

import pytest

from configs.compose import ROOT, leaves
from configs.schema import InputError
from representations import generate, train

# Each has a value from every file and section that takes part, as the first release resolved them.
CASES = {
    "train model=detdiff dataset=digits preset=small": {"layout": "slim", "ssd.steps": 6000, "detdiff.steps": 4000},
    "train model=detdiff dataset=digits preset=thesis": {
        "layout": "large",
        "yolo.steps": 50000,
        "image_size": [256, 256],
        "validation.frames": 400,
        "validation.times": 100,
    },
    "train model=rdir dataset=field preset=small": {"dataset.train": 100000, "yolo.steps": 6000},
    "train model=rdir dataset=mot preset=thesis": {"ssdir_yolo.batch_size": 4, "augment.ghost": 0.6},
    "train model=rdir dataset=moving_digits preset=thesis": {"rnn": "bigru", "selection.threshold": 0.05},
    "train model=yolo dataset=robosub preset=thesis": {"dataset.train": 4000, "dataset.clips.train": 400},
    "generate backend=unity dataset=robosub preset=thesis": {"dataset.image_size": [416, 416], "dataset.clips.val": 0},
}
PRIMARIES = {"train": train.ROOT_CONFIG, "generate": generate.ROOT_CONFIG}


def with_folder(root_config, folder):
    return replace(root_config, folders=(*root_config.folders, str(folder)))


@pytest.mark.parametrize(("line", "expected"), CASES.items(), ids=CASES)
def test_a_copy_under_another_name_behaves_as_ours(tmp_path, line, expected):
    command, *choices = line.split()
    root_config, groups = PRIMARIES[command], [choice.partition("=")[0] for choice in choices]
    for group, choice in zip(groups, choices, strict=True):
        (ours,) = (
            path for each in root_config.folders for path in (ROOT / each).glob(f"{choice.replace('=', '/')}.yaml")
        )
        (tmp_path / group).mkdir()
        shutil.copy(ours, tmp_path / group / "mine.yaml")
    values = root_config.compose(choices)
    assert {key: value for key, value in leaves(values) if key in expected} == expected
    assert with_folder(root_config, tmp_path).compose([f"{group}=mine" for group in groups]) == values


def test_later_files_and_the_command_line_win_over_a_section(tmp_path):
    (tmp_path / "preset").mkdir()
    (tmp_path / "preset/mine.yaml").write_text("# @package _global_\nyolo: {steps: 7}")
    choices = ["model=detdiff", "dataset=digits", "preset=mine", "detdiff.steps=9"]
    values = with_folder(train.ROOT_CONFIG, tmp_path).compose(choices)
    assert (values["yolo"]["steps"], values["yolo"]["batch_size"], values["detdiff"]["steps"]) == (7, 32, 9)


@pytest.mark.parametrize("text", ["[train]", "{train: {steps: 1}}", "{seed=0: 1}", "{command=train: {steps: 1}}"])
def test_a_malformed_section_is_refused(tmp_path, text):
    (tmp_path / "preset").mkdir()
    (tmp_path / "preset/mine.yaml").write_text(f"when: {text}")
    with pytest.raises(InputError, match=r"mine\.yaml: when"):
        with_folder(train.ROOT_CONFIG, tmp_path).compose(["preset=mine"])
