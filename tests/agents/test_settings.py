import pytest

from agents.settings import TRAIN, TrainSettings
from configs.compose import Primary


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
    primary = Primary("train", (*TRAIN.folders, str(tmp_path)))
    assert primary.compose(options.split())["vision"]["weights"] == weights
