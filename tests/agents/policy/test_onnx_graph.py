import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto

from agents.model_file import Model
from agents.policy.controller import Controller
from agents.policy.network import Network
from agents.policy.onnx_graph import graph_of
from agents.policy.vision import perception_of
from agents.settings import TRAIN, TrainSettings
from perception.base import Perception, unbounded
from perception.onnx_forward import session_of

# The others differ from one of these only in the layers that follow their features.
VISIONS = ["none", "basic", "raw-bb", "conv", "conv-bb", "yolo", "ssdir", "rdir", "detdiff"]


class Own(Perception):
    """Its memory starts from 1, and it clears it by a product, which would keep a NaN."""

    def __init__(self, encode):
        super().__init__()
        self.image_size, self.spaces, self.encode = (8, 8), {"own": unbounded(8)}, encode

    def initial_state(self, count):
        return torch.ones(count, 1)

    def forward(self, frames, state, reset):
        return {"own": self.encode(frames)}, state * ~reset[:, None] + reset[:, None] + 1


OWN = {
    "sliced": lambda frames: frames.permute(0, 3, 1, 2)[:, 1, ::2].float().mean(1) / 255,
    "wrapping": lambda frames: (frames[:, 0, :, 0] - frames[:, 0, :, 1]).float() / 255,
    "ratio": lambda frames: frames[:, 0, :, 0].float() / frames.float().mean((1, 2, 3))[:, None],
}


class Exported:
    def __init__(self, name):
        settings = TrainSettings.checked(TRAIN.compose([f"vision={'none' if name in OWN else name}"]))
        perception = Own(OWN[name]) if name in OWN else perception_of(settings)
        torch.manual_seed(0)
        self.controller = Controller(perception, Network.of(perception, settings)).eval()
        self.controller.network.actor.linear.weight.data.normal_(0, 0.3)  # a new policy barely reacts to anything
        self.graph = graph_of(Model(settings, self.controller, 0))
        self.session = session_of(self.graph)

    def inputs(self, count):
        random, size = np.random.default_rng(0), self.controller.image_size or (0, 0)
        return {
            "frames": random.integers(256, size=(count, *size, 3), dtype=np.uint8),
            "sensors": random.normal(size=(count, 10)).astype(np.float32),
            "state": self.controller.initial_state(count).numpy() + np.float32(0.1),
            "reset": np.zeros(count, bool),
        }

    def in_onnx(self, inputs):
        return self.session.run(None, {each.name: inputs[each.name] for each in self.session.get_inputs()})

    @torch.no_grad()
    def in_torch(self, inputs):
        return [each.numpy() for each in self.controller(*map(torch.from_numpy, inputs.values()))]


@pytest.fixture(scope="module", params=[pytest.param(x, marks=pytest.mark.xdist_group(x)) for x in (*VISIONS, *OWN)])
def exported(request):
    return Exported(request.param)


def test_only_a_cast_reads_the_frames(exported):
    graph = onnx.shape_inference.infer_shapes(onnx.load_from_string(exported.graph), strict_mode=True).graph
    readers = [(node.op_type, node.attribute[0].i) for node in graph.node if "frames" in node.input]
    assert readers == [("Cast", TensorProto.FLOAT)] * bool(exported.controller.image_size)
    in_uint8 = any(each.type.tensor_type.elem_type == TensorProto.UINT8 for each in graph.value_info)
    assert in_uint8 == (getattr(exported.controller.perception, "encode", None) is OWN["wrapping"])


def test_a_row_that_is_not_finite_stops_and_keeps_a_sound_memory(exported):
    inputs, fresh = exported.inputs(15), exported.controller.initial_state(1).numpy()[0]
    inputs["reset"][13:] = True
    for run in (exported.in_onnx, exported.in_torch):
        usual, usual_state = run(inputs)
        assert usual.all()
        for fault in (np.nan, np.inf, -np.inf):
            sensors, state = inputs["sensors"].copy(), inputs["state"].copy()
            np.fill_diagonal(sensors[:10], fault)
            state[10, 0] = state[11, -1] = sensors[13, 0] = state[14] = fault
            actions, after = run({**inputs, "sensors": sensors, "state": state})
            assert not actions[[*range(12), 13]].any()
            assert (after[:10] == state[:10]).all()
            assert (after[[10, 11, 13]] == fresh).all()  # and so row 13's reset is not lost
            # Row 12 is sound, and row 14 starts an episode, which ignores its state.
            assert (actions[[12, 14]] == usual[[12, 14]]).all()
            assert (after[[12, 14]] == usual_state[[12, 14]]).all()


def test_an_encoder_that_fails_on_a_black_frame_stops_the_vehicle():
    exported = Exported("ratio")
    inputs = exported.inputs(2)
    inputs["frames"][0] = 0
    for run in (exported.in_onnx, exported.in_torch):
        actions, after = run(inputs)
        assert actions.any(1).tolist() == [False, True]
        assert (after[0] == inputs["state"][0]).all()
