import torch

from agents.policy.fusion import CellMoments, FeatureMap
from agents.policy.network import Memory, Network, Sequences
from agents.settings import TRAIN, TrainSettings
from envs.observation import Layout
from perception.base import BOX, unbounded


def settings(*overrides):
    return TrainSettings.checked(TRAIN.compose(overrides))


def test_one_lstm_call_equals_stepping_through_the_resets():
    torch.manual_seed(0)
    head = Network({"box": BOX}, settings().policy, Layout()).critic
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
    fusion = Network({"objects": unbounded(5, 9)}, settings().policy, Layout()).fusion
    objects, sensors = torch.rand(3, 5, 9), torch.randn(3, 10)
    objects[:, 3:, 0] = 0
    fused = fusion({"objects": objects, "sensors": sensors})
    torch.testing.assert_close(fusion({"objects": objects[:, [4, 2, 0, 1]], "sensors": sensors}), fused)
    assert not torch.allclose(fusion({"objects": objects[:, 1:], "sensors": sensors}), fused)


def test_a_map_read_cell_by_cell_tells_how_much_there_is_and_where():
    """One cell of a 2 × 3 map holds something: the bottom right, and then the top left."""
    cells, reader = CellMoments((1, 2, 3), (1, 1)), FeatureMap(6, by_cell=True)
    for layer in (cells.first, cells.second):
        layer.weight.data[:], layer.bias.data[:] = 1, 0
    maps = torch.eye(6)[[5, 0]].view(2, 1, 2, 3)
    amount = 5**0.5 * 9 / 6  # that cell after normalising, times the moments' weight over the six cells
    expected = amount * torch.tensor([[1, 1.5, 1.5], [1, -1.5, -1.5]])
    torch.testing.assert_close(cells(reader(maps)), expected, atol=1e-3, rtol=0)
