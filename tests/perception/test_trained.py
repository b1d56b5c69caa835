import numpy as np
import pytest
import torch

from agents.policy.vision import perception_of
from agents.settings import TRAIN, TrainSettings
from configs.schema import InputError
from envs.make import env_settings
from perception.trained import DetectorExits, ObjectSlots
from representations import checkpoint
from representations.models.boxes import iou
from sim.twin import Twin


def option(name):
    return perception_of(TrainSettings.checked(TRAIN.compose([f"vision={name}"])))


def staged(count):
    twin = Twin(env_settings(), count, (96, 96))
    twin.stage(np.arange(count) + 10**9, distractors=False, shown=True)
    return twin


@pytest.mark.parametrize("name", ["bbox", "yolo", "ssdir", "rdir", "detdiff"])
def test_the_shipped_weights_find_the_gate(name):
    twin = staged(100)
    found = option(name).detections(torch.from_numpy(twin.render()))
    overlap = iou(found[..., 1:], torch.from_numpy(twin.boxes().where[:, :1])).amax(1)
    assert overlap.mean() > 0.75


def test_a_box_beside_a_map_costs_no_second_pass():
    perception, passes = option("basic-bb"), []
    perception.model.early.register_forward_hook(lambda *_: passes.append(1))
    features, _ = perception(torch.from_numpy(staged(2).render()), torch.zeros(2, 0), torch.ones(2, dtype=bool))
    assert (set(features), len(passes)) == ({"basic", "box"}, 1)


def test_weights_that_do_not_suit_are_refused():
    with pytest.raises(InputError, match="only a tiny_yolo"):
        DetectorExits("pretrained-yolo", ["basic"])
    with pytest.raises(InputError, match=r"needs vision\.weights"):
        DetectorExits(None, ["box"])
    plain = checkpoint.to_plain(checkpoint.load("pretrained-rdir"))["design"]
    plain["objects"]["sequence"]["rnn"] = "bigru"
    design = checkpoint.Architecture.checked(plain)
    both_ways = checkpoint.ObjectModel(checkpoint.build_detector(design.detector, design.classes), design.objects)
    with pytest.raises(InputError, match="future frames"):
        ObjectSlots(both_ways)
