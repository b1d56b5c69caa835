import os
import pickle
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from torch import nn
from torch.nn import functional

from envs.make import env_settings
from perception.base import Perception, unbounded
from perception.runners import TorchForward, runner_of
from perception.trained import DetectorExits, ObjectSlots
from representations.boxes import iou
from representations.detectors.contrast import LocalContrast
from representations.layers import as_images
from sim.twin import Twin

CPU = torch.device("cpu")


class Net(Perception):
    """Every operation that a program knows, at widths and sizes that fill no register and no tile."""

    traceable = True

    def __init__(self, size, prepare=lambda images: images, second=None):
        super().__init__()
        self.image_size, self.prepare = size, prepare
        self.first, self.second = nn.Conv2d(3, 20, 3, 1, 1), second or nn.Conv2d(20, 20, 3, 1, 1, bias=False)
        self.down, self.mix, self.last = nn.Conv2d(20, 70, 3, 2, 1), nn.Conv2d(90, 33, 1), nn.Conv2d(33, 5, 2, 3)
        self.spaces = {"map": unbounded(5, (size[0] + 1) // 3, (size[1] + 1) // 3)}

    def forward(self, frames, state, reset):
        fine = self.first(self.prepare(as_images(frames))).relu()
        fine = fine + functional.leaky_relu(self.second(fine), 0.1)
        coarse = functional.interpolate(self.down(fine).relu(), scale_factor=2)
        return {"map": self.last(self.mix(torch.cat([coarse, fine], 1)).relu()).relu()}, state


def centred(images):
    return images - images.mean((2, 3), keepdim=True)


def inputs_of(perception, frames):
    return frames, perception.initial_state(len(frames)).numpy(), np.zeros(len(frames), bool)


def both(perception, frames):
    """The program, its features, and torch's in float32."""
    inputs = inputs_of(perception.eval(), frames)
    run = pickle.loads(pickle.dumps(runner_of(perception, CPU, 2, torch.bfloat16).forward))
    (ours,), (theirs,) = run(*inputs)[0].values(), TorchForward(perception, CPU)(*inputs)[0].values()
    return run.graph, ours, theirs


def noise(size):
    torch.manual_seed(0)
    return np.random.default_rng(0).integers(256, size=(3, *size, 3), dtype=np.uint8)


@pytest.mark.parametrize(
    ("size", "prepare"),
    [((10, 14), centred), ((26, 8), lambda images: images - 0.4), ((18, 14), LocalContrast((18, 14), 8))],
)
def test_a_program_computes_what_torch_does(size, prepare):
    frames = noise(size)
    graph, ours, theirs = both(Net(size, prepare), frames)
    assert len(graph.exits) == 1
    assert not onnx.load_from_string(graph.onnx).graph.initializer
    assert np.abs(ours - theirs).max() < 0.01 * theirs.max()


@pytest.mark.parametrize(
    "changes",
    [
        {"prepare": lambda images: centred(images) / (images.std((1, 2, 3), keepdim=True) + 0.71)},
        {"prepare": lambda images: images.flip(1)},
        {"second": nn.Conv2d(20, 20, 5, 1, 2)},
        {"second": nn.Conv2d(20, 20, 3, 1, 1, groups=2)},
        {"second": nn.Conv2d(20, 20, 3, 1, 1, padding_mode="reflect")},
        {"second": nn.Conv2d(20, 20, (1, 3), 1, (0, 1))},
        {"second": nn.MaxPool2d(3, 1, 1)},
    ],
)
def test_what_a_program_does_not_know_stays_in_onnx_runtime(changes):
    frames = noise((10, 14))
    graph, ours, theirs = both(Net((10, 14), **changes), frames)
    assert graph.stem is None
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_an_image_that_depends_on_the_state_is_not_taken_for_the_frame():
    class Adapting(Net):
        def initial_state(self, count):
            return torch.zeros(count, 1)

        def forward(self, frames, state, reset):
            return super().forward(frames - state[..., None, None], state, reset)

    assert both(Adapting((10, 14)), noise((10, 14)))[0].stem is None


def test_a_program_refuses_frames_of_another_size():
    with pytest.raises(ValueError, match="shape"):
        both(Net((10, 14)), noise((10, 14)))[0].stem(noise((14, 10)))


@pytest.fixture(scope="module")
def starts():
    """Episodes' first frames, in which the gate is far, and the same with no gate."""
    twin = Twin(env_settings(), 200, (96, 96))
    twin.reset(None, np.arange(200))
    frames, in_view = twin.render(), twin.boxes().in_view[:, 0]
    twin.poses["shown"][:, 0] = False
    return frames[in_view], twin.render()[in_view]


def test_the_faintest_gates_stand_far_above_the_rounding(starts):
    frames, empty = starts
    levels = np.abs(frames.astype(int) - empty).max((1, 2, 3))
    faint = (levels >= 3) & (levels <= 8)
    assert faint.sum() >= 3
    graph, ours, theirs = both(DetectorExits("pretrained", ["basic"]), np.concatenate([frames[faint], empty[faint]]))
    rounding = np.linalg.norm((ours - theirs).reshape(2, faint.sum(), -1)[0], axis=1)
    gate = np.linalg.norm(np.subtract(*theirs.reshape(2, faint.sum(), -1)), axis=1)
    assert graph.stem
    assert (gate > 5 * rounding).all()


@pytest.mark.parametrize("vision", ["bbox", "ssdir", "rdir"])
def test_the_shipped_models_find_the_same_gates(vision, starts):
    perception = DetectorExits("pretrained", ["box"]) if vision == "bbox" else ObjectSlots(f"pretrained-{vision}")
    graph, *found = both(perception, starts[0])
    ours, theirs = (torch.from_numpy(each.reshape(len(each), -1)[:, :5]) for each in found)
    sure = theirs[:, 0] > 0.3
    assert graph.stem
    assert sure.sum() > 20
    assert (ours[:, 0] - theirs[:, 0]).abs().mean() < 0.01
    assert iou(ours[sure, 1:], theirs[sure, 1:]).mean() > 0.97


def test_a_processor_without_bfloat16_gets_the_same_result(tmp_path):
    frames = noise((10, 14))
    graph, _, _ = both(Net((10, 14), centred), frames)
    script = (
        "import pickle, sys; stem, frames = pickle.load(sys.stdin.buffer); pickle.dump(stem(frames), sys.stdout.buffer)"
    )
    plain = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    given = pickle.dumps((graph.stem, frames))
    done = subprocess.run([sys.executable, "-c", script], input=given, env=plain, capture_output=True, check=True)
    np.testing.assert_allclose(pickle.loads(done.stdout), graph.stem(frames), atol=1e-3, rtol=2**-7)
