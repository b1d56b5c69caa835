import numpy as np
import pytest
import torch
from pytest import approx

from agents.policy.vision import perception_of
from agents.settings import TRAIN, TrainSettings
from configs.schema import InputError
from envs.make import env_settings
from perception.base import unbounded
from perception.onnx_forward import OnnxForward
from perception.runners import TorchForward, check, runner_of
from sim.twin import Twin
from tests.perception.counter import Counter

CPU = torch.device("cpu")


def option(name):
    return perception_of(TrainSettings.checked(TRAIN.compose([f"vision={name}"])))


def staged(count):
    twin = Twin(env_settings(), count, (96, 96))
    twin.stage(np.arange(count) + 10**9, distractors=False, shown=True)
    return twin


@pytest.mark.parametrize("name", ["basic", "raw-bb", "conv-bb", "yolo", "ssdir", "rdir", "detdiff"])
def test_onnx_runtime_and_torch_see_the_same(name):
    perception, frames = option(name), staged(11).render()
    runner, torch_run = runner_of(perception, CPU), TorchForward(perception, CPU)
    assert isinstance(runner.forward, OnnxForward)
    state = runner.initial_state.repeat(11, 0)
    for reset in (np.ones(11, bool), np.arange(11) % 2 == 0):
        (ours, after), (theirs, state) = runner.forward(frames, state, reset), torch_run(frames, state, reset)
        assert after == approx(state, abs=1e-3)
        for key, space in perception.spaces.items():
            assert ours[key].shape[1:] == space.shape
            np.testing.assert_allclose(ours[key], theirs[key], atol=2e-3)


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
        runner_of(Leaky(), CPU)
