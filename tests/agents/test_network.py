import numpy as np
import pytest
import torch
from pytest import approx

from agents import model_file
from agents.drivers import from_frames
from agents.episodes import run_episodes
from agents.network import Memory, Network, Sequences
from agents.reports.flights import FlightRecorder
from agents.settings import TRAIN, TrainSettings
from agents.wiring import EnvFactory
from configs.schema import InputError
from perception.base import BOX, unbounded


def settings(*overrides):
    return TrainSettings.checked(TRAIN.compose(overrides))


def test_one_lstm_call_equals_stepping_through_the_resets():
    torch.manual_seed(0)
    head = Network({"box": BOX}, settings().policy).critic
    features, starts = torch.randn(7, 12, 64, requires_grad=True), torch.rand(7, 12) < 0.2
    memory = first = Memory(torch.randn(1, 7, 64), torch.randn(1, 7, 64))
    outputs = []
    for step in range(12):
        output, memory = head(features[:, step], memory, starts[:, step])
        outputs.append(output)
    sequences = Sequences.of(features.flatten(0, 1), starts)
    stepped, at_once = torch.stack(outputs, 1).flatten(0, 1), head.unroll(sequences, first)
    assert len(sequences.inputs) == 12 + starts[:, 1:].sum(1).max()
    torch.testing.assert_close(at_once, stepped)
    leaves = features, *head.parameters()
    gradients = (torch.autograd.grad(each.square().sum(), leaves) for each in (at_once, stepped))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_slot_order_and_empty_slots_do_not_matter():
    torch.manual_seed(0)
    fusion = Network({"objects": unbounded(5, 9)}, settings().policy).fusion
    objects, sensors = torch.rand(3, 5, 9), torch.randn(3, 10)
    objects[:, 3:, 0] = 0
    fused = fusion({"objects": objects, "sensors": sensors})
    torch.testing.assert_close(fusion({"objects": objects[:, [4, 2, 0, 1]], "sensors": sensors}), fused)
    assert not torch.allclose(fusion({"objects": objects[:, 1:], "sensors": sensors}), fused)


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


def test_an_episode_flies_the_same_alone_in_a_batch_or_after_another():
    model = model_file.load("pretrained")

    def actions(num_envs, episodes, seed):
        env, recorder = EnvFactory(model.settings.env, (96, 96))(num_envs), FlightRecorder()
        results = run_episodes(env, agent, episodes, seed, recorder)
        return [flight.moments["action"][:-1] for flight in recorder.flights(results.episodes, 0.2)]

    agent = from_frames(model.controller, 3)
    in_batch = actions(3, 3, 10)[2]
    after_another = actions(1, 1, 12)[0]  # the agent still holds env 0's memory of its last episode
    agent = from_frames(model.controller, 1)
    alone = actions(1, 1, 12)[0]
    assert in_batch[:6] == approx(alone[:6], abs=1e-3)  # later, a rounded pixel sets the flights apart
    assert (after_another == alone).all()


def test_the_controller_refuses_frames_and_sensors_that_do_not_fit():
    controller = model_file.load("pretrained").controller
    frames, sensors, state = np.zeros((1, 96, 96, 3), np.uint8), np.zeros((1, 10)), controller.initial_state(1)
    with pytest.raises(InputError, match="uint8"):
        controller.act(frames / 255, sensors, state, True)
    with pytest.raises(InputError, match="finite"):
        controller.act(frames, sensors * np.nan, state, True)
