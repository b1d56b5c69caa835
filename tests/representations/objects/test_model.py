"""SSDIR, SSDIR-YOLO and RDIR."""

import io

import onnxruntime
import pytest
import torch
from torch.testing import assert_close

from configs.schema import InputError
from representations.models.encoder import Targets
from representations.objects.model import ObjectModel

NOTHING = Targets(torch.zeros(6, 1, 4), torch.full((6, 1), -1))

pytestmark = pytest.mark.usefixtures("no_gradients")


def whole(model, clips):
    return model.encode_clips(clips, *model.fresh(clips))[0]


def test_frames_with_no_objects(untrained, frames, kind):
    model = untrained(kind)
    model.selection = model.selection.model_copy(update={"threshold": 1.0})
    objects = whole(model, frames[None])
    assert not any(part.any() for part in objects[:4])
    assert (objects.label == -1).all()
    assert all(loss.isfinite() for loss in model.train().losses(frames[None], NOTHING).values())
    if isinstance(model, ObjectModel):
        scene, _ = model.eval().infer(frames[None], *model.fresh(frames[None]))
        assert not model.decode(scene._replace(background=None)).images.any()


@pytest.mark.parametrize("mixer", ["mixer", "no-mixer", "downscaler"])
def test_frame_by_frame_equals_the_whole_clip_across_resets(untrained, frames, mixer):
    model = untrained("rdir", f"mixer={mixer}", "rdir.sequence.cells=2")
    clips = torch.stack([frames, frames.flip(0)])
    reset = torch.tensor([[1, 0, 0, 1, 0, 0], [0, 0, 1, 0, 0, 1]], dtype=torch.bool)
    state = start = torch.randn(2, model.state_size)
    at_once, last = model.encode_clips(clips, start, reset)
    what = at_once.what.unflatten(0, (2, 6))
    for step in range(6):
        objects, state = model.encode(clips[:, step], state, reset[:, step])
        assert_close(objects.what, what[:, step], atol=1e-4, rtol=1e-3)
    assert_close(state, last, atol=1e-4, rtol=1e-3)
    # A reset forgets everything, and without one the past matters.
    assert_close(whole(model, clips[:1, 3:]).what, what[0, 3:], atol=1e-4, rtol=1e-3)
    assert not torch.allclose(whole(model, clips[:1, 4:]).what, what[0, 4:], atol=1e-4)


def test_a_bidirectional_model_reads_the_future_of_its_own_episode_only(untrained, frames):
    model = untrained("rdir", "rnn=bigru")
    reset = torch.tensor([[1, 0, 0, 1, 0, 0]], dtype=torch.bool)
    what = model.encode_clips(frames[None], model.initial_state(1), reset)[0].what
    assert_close(whole(model, frames[None, :3]).what, what[:3], atol=1e-4, rtol=1e-3)
    assert not torch.allclose(whole(model, frames[None, :2]).what, what[:2], atol=1e-4)
    with pytest.raises(InputError, match="future frames"):
        model.encode(frames, model.initial_state(6), reset[0])


@pytest.mark.parametrize(("mixer", "mixes"), [("mixer", True), ("downscaler", False)])
def test_only_the_mixer_shares_between_scales(untrained, frames, mixer, mixes):
    model = untrained("ssdir_yolo", f"mixer={mixer}", "thumbnail=0")
    fine, middle, coarse = model.detector(frames).pyramid
    before, after = model.mixer([fine, middle, coarse]), model.mixer([fine, middle + 1, coarse])
    assert [not torch.equal(a, b) for a, b in zip(before, after, strict=True)] == [mixes, True, mixes]


class Online(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, frames, state, reset):
        objects, state = self.model.encode(frames, state, reset)
        return *objects, state


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["tiny_yolo", "ssdir", "rdir"])
def test_onnx_agrees_at_another_batch_size(untrained, frames, kind):
    online, file = Online(untrained(kind)).eval(), io.BytesIO()
    inputs = {"frames": frames, "state": torch.randn(6, online.model.state_size), "reset": torch.arange(6) % 2 == 0}
    example, axes = tuple(each[:2] for each in inputs.values()), {name: {0: "batch"} for name in inputs}
    torch.onnx.export(online, example, file, dynamo=False, input_names=list(inputs), dynamic_axes=axes)
    session = onnxruntime.InferenceSession(file.getvalue())
    outputs = session.run(None, {each.name: inputs[each.name].numpy() for each in session.get_inputs()})
    assert_close([torch.tensor(each) for each in outputs], list(online(**inputs)), atol=1e-3, rtol=1e-3)
