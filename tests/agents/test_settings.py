import shutil

import pytest

from agents.settings import TRAIN, TrainSettings
from configs.compose import ROOT, RootConfig
from configs.schema import InputError
from envs.make import env_settings


def settings(*overrides):
    return TrainSettings.checked(TRAIN.compose(overrides))


@pytest.mark.parametrize(
    ("vision", "vision_layers", "layers"),
    [
        ("default", (), (64, 64, 64, 64)),
        ("conv-bb", (), (256, 64, 64, 64)),
        ("conv-fc", (256,), (64, 64, 64, 64)),
        ("basic", (), (1024, 256, 64, 64)),
        ("raw-bb-fc", (1024, 256), (64, 64, 64, 64)),
    ],
)
def test_the_thesis_preset_has_the_published_sizes(vision, vision_layers, layers):
    thesis = settings("preset=thesis", f"vision={vision}")
    assert (thesis.policy.vision_layers, thesis.policy.layers, thesis.policy.memory) == (vision_layers, layers, 256)
    assert (thesis.num_envs, thesis.algo.rollout, thesis.algo.learning_rate_at(0.9)) == (12, 30, 2.5e-4)


def test_a2c_stays_a2c_under_the_thesis_preset():
    algo = settings("preset=thesis", "algo=a2c").algo
    assert (algo.epochs, algo.minibatches, settings("preset=thesis").algo.minibatches) == (1, 1, 4)


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ("", "pretrained"),
        ("vision=rdir", "pretrained-rdir"),
        ("task=pass vision=bbox", "pretrained-field"),
        ("water=ocean vision=rdir", "pretrained-field-rdir"),
        ("water=lake", "pretrained-field"),
        ("water=ocean vision.weights=pretrained", "pretrained"),
    ],
)
def test_the_shipped_network_suits_the_water_and_the_task(tmp_path, options, weights):
    (tmp_path / "water").mkdir()
    (tmp_path / "water/lake.yaml").write_text("defaults: [ocean, _self_]\nfog_density: [0.2, 0.4]")
    root_config = RootConfig("train", (*TRAIN.folders, str(tmp_path)))
    assert root_config.compose(options.split())["vision"]["weights"] == weights


@pytest.mark.parametrize(
    "chosen",
    ["task=pass", "task=reach", "task=pass algo=a2c", "algo=appo", "vision=conv", "vision=rdir", "backend=unity"],
)
def test_a_copy_of_one_of_our_files_gives_the_same_settings(tmp_path, chosen):
    *others, last = chosen.split()
    group, option = last.split("=")
    (tmp_path / group).mkdir()
    shutil.copy(next(ROOT.glob(f"[ae]*/{group}/{option}.yaml")), tmp_path / group / "mine.yaml")
    copied = RootConfig("train", (*TRAIN.folders, str(tmp_path))).compose([*others, f"{group}=mine"])
    ours = TRAIN.compose(chosen.split())
    assert copied["vision"].pop("name") == ours["vision"].pop("name").replace(option, "mine")
    assert copied == ours


@pytest.mark.parametrize(
    ("options", "steps", "gamma"),
    [
        ("task=pass", 800_000, 0.98),
        ("task=pass teacher=false", 1_500_000, 0.98),
        ("task=pass preset=thesis", 800_000, 0.98),
        ("task=pass algo=a2c", 1_500_000, 0.98),
        ("task=pass vision=conv", 1_000_000, 0.98),
        ("vision=conv", 1_000_000, 0.99),
        ("algo=a2c vision=conv", 1_500_000, 0.99),
    ],
)
def test_one_option_does_not_cost_another_its_budget_or_discount(options, steps, gamma):
    chosen = settings(*options.split())
    assert (chosen.steps, chosen.algo.gamma) == (steps, gamma)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("task=pass reward=complex", "reward=complex .* cannot teach task=pass"),
        *(
            (f"water=ocean vision={name}", f"python -m representations.train model={name} dataset=field")
            for name in ("yolo", "ssdir", "detdiff")
        ),
    ],
)
def test_options_that_do_not_suit_each_other_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        settings(*options.split())


def test_a_tasks_section_is_for_training_alone_and_a_misspelt_key_is_refused(tmp_path):
    (tmp_path / "task").mkdir()
    start = "# @package _global_\ndefaults: [pass, _self_]\nwhen:\n  command=agents.train: "
    (tmp_path / "task/long.yaml").write_text(start + "{budgets: {task: 3_000_000}, algo: {gamma: 0.9}}")
    (tmp_path / "task/slip.yaml").write_text(start + "{algo: {gama: 0.9}}")
    root_config = RootConfig("train", (*TRAIN.folders, str(tmp_path)))
    long = TrainSettings.checked(root_config.compose(["task=long", "algo=a2c"]))
    assert (long.steps, long.algo.gamma) == (3_000_000, 0.9)
    assert env_settings(config_dir=tmp_path, task="long") == env_settings(task="pass")
    with pytest.raises(InputError, match=r"unknown option 'algo\.gama'"):
        TrainSettings.checked(root_config.compose(["task=slip"]))


def test_weights_of_ones_own_go_with_any_water():
    assert settings("water=ocean", "vision=yolo", "vision.weights=mine").vision.weights == "mine"
