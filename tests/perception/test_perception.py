import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.vector import AutoresetMode
from pytest import approx

from agents.settings import TRAIN, TrainSettings
from agents.vision import perception_of
from configs.schema import InputError
from envs.autoreset import Autoreset
from envs.make import env_settings
from perception.base import Perception, unbounded
from perception.eyes import TorchRunner, check, eyes_of
from perception.onnx_runner import OnnxRunner
from perception.trained import DetectorExits, ObjectSlots
from perception.wrapper import Perceive
from representations import checkpoint
from representations.boxes import iou
from sim.twin import Twin

CPU = torch.device("cpu")


class Counter(Perception):
    """Remembers how many frames of its episode it has seen."""

    def __init__(self):
        super().__init__()
        self.image_size, self.spaces = (8, 8), {"count": unbounded(1)}

    def initial_state(self, count):
        return torch.zeros(count, 1)

    def forward(self, frames, state, reset):
        state = state * ~reset[:, None] + 1
        return {"count": state}, state


def option(name):
    return perception_of(TrainSettings.checked(TRAIN.compose([f"vision={name}"])).vision)


def staged(count):
    twin = Twin(env_settings(), count, (96, 96))
    twin.stage(np.arange(count) + 10**9, distractors=False, gate_shown=True)
    return twin


def test_an_episodes_last_frame_keeps_its_memory_and_the_next_starts_without():
    bare = gymnasium.make_vec("AUVNav/Gate-v0", 2, image_size=(8, 8), autoreset_mode="Disabled")
    env = Autoreset(Perceive(bare, eyes_of(Counter(), CPU)), AutoresetMode.SAME_STEP)
    env.reset(seed=0)
    seen, ends = np.ones(2), 0
    for _ in range(20):
        observation, _, terminated, _, info = env.step([[0, 0, 1, 0], [0, 0, 0, 0]])
        seen += 1
        if terminated[0]:
            assert info["final_obs"][0]["count"] == seen[0]
            seen[0], ends = 1, ends + 1
        assert observation["count"][:, 0].tolist() == seen.tolist()
    assert ends > 1
    assert set(observation) == {"sensors", "count"}


@pytest.mark.parametrize("name", ["basic", "raw-bb", "conv-bb", "yolo", "ssdir", "rdir", "detdiff"])
def test_onnx_runtime_and_torch_see_the_same(name):
    perception, frames = option(name), staged(11).render()
    eyes, torch_run = eyes_of(perception, CPU), TorchRunner(perception, CPU)
    assert isinstance(eyes.run, OnnxRunner)
    state = eyes.initial_state.repeat(11, 0)
    for reset in (np.ones(11, bool), np.arange(11) % 2 == 0):
        (ours, after), (theirs, state) = eyes.run(frames, state, reset), torch_run(frames, state, reset)
        assert after == approx(state, abs=1e-3)
        for key, space in perception.spaces.items():
            assert ours[key].shape[1:] == space.shape
            np.testing.assert_allclose(ours[key], theirs[key], atol=2e-3)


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
    design = checkpoint.Design.checked(plain)
    both_ways = checkpoint.ObjectModel(checkpoint.build_detector(design.detector, design.classes), design.objects)
    with pytest.raises(InputError, match="future frames"):
        ObjectSlots(both_ways)


def test_a_perception_must_return_what_it_declares():
    wrong = Counter()
    wrong.spaces = {"count": unbounded(2)}
    with pytest.raises(InputError, match="declares"):
        check(wrong)


def test_a_perception_that_leaves_torch_cannot_claim_to_be_traceable():
    class Leaky(Counter):
        traceable = True

        def forward(self, frames, state, reset):
            return {"count": state + float(frames.numpy().max())}, state

    with pytest.raises(InputError, match="traceable = False"):
        eyes_of(Leaky(), CPU)
