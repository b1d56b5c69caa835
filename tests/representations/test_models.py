"""The detectors, the object models and their file."""

import io
import subprocess
import sys

import onnxruntime
import pytest
import torch
from torch.testing import assert_close

from configs.schema import InputError
from representations.checkpoint import build_detector, from_plain, load, save, to_plain
from representations.detectors.yolo import library
from representations.encoder import Targets
from representations.layers import as_cells, as_images
from representations.objects.model import ObjectModel

KINDS = ["tiny_yolo", "ssd", "yolo", "ssdir", "ssdir_yolo", "rdir"]
NOTHING = Targets(torch.zeros(6, 1, 4), torch.full((6, 1), -1))


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


def whole(model, clips):
    return model.encode_clips(clips, *model.fresh(clips))[0]


@pytest.mark.parametrize("kind", KINDS[:3])
def test_every_cell_has_features_a_box_and_scores(untrained, frames, kind):
    found = untrained(kind)(frames)
    cells = as_cells([level[:, :1] for level in found.pyramid]).shape[1]
    assert found.boxes.shape == (6, cells, 4)
    assert found.scores.shape[:2] == (6, cells)


def test_tiny_yolo_loss_by_hand(untrained, frames):
    model = untrained("tiny_yolo", "tiny_yolo.network.reach=0.5")
    model.head.weight.zero_()
    model.head.bias.copy_(torch.tensor([0, 0, 0, 0.5, 0.5]))  # confidence 0.5, and each cell's own square
    truth = Targets(torch.tensor([[[0.375 + 0.025, 0.125, 0.16, 0.16]]]), torch.tensor([[0]]))
    losses = {name: value.item() for name, value in model.losses(frames[:1, None], truth).items()}
    overlap = 0.16**2 / 0.25**2
    expected = {"position": 5 * 0.1**2, "size": 5 * 2 * 0.1**2, "object": (0.5 - overlap) ** 2, "no_object": 7.5 * 0.25}
    assert losses == pytest.approx(expected, rel=1e-4)


def test_tiny_yolo_exits(untrained, frames):
    model = untrained("tiny_yolo")
    exits, found = model.exits(frames), model(frames)
    assert_close(model.basic(frames), exits.basic)
    assert_close(exits.box[:, 0], found.scores.amax((1, 2)))
    assert_close(exits.box[:, 1:], whole(model, frames[:, None]).where[:, 0])


def test_the_published_sizes(settings):
    thesis = settings("preset=thesis")
    with torch.device("meta"):
        assert build_detector(thesis.tiny_yolo.network, ["gate"]).shapes == [(512, 13, 13)]
        assert [shape[1] for shape in build_detector(thesis.ssd.network, ["gate"]).shapes] == [38, 19, 10, 5, 3, 2]
    assert (thesis.dataset.train, thesis.dataset.image_size) == (4000, (416, 416))
    digits = settings("preset=thesis", "dataset=moving_digits")
    assert (digits.ssdir_yolo.network.what_size, digits.rdir.sequence.rnn) == (64, "bigru")


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_file_gives_the_same_objects(untrained, frames, tmp_path, kind):
    model = untrained(kind)
    save(model, tmp_path / "model.pt")
    loaded = load(tmp_path)
    assert loaded.kind == kind
    assert_close(whole(loaded, frames[None]), whole(model, frames[None]), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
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


@pytest.mark.parametrize("layout", ["yolov8n.yaml", "yolo26n.yaml"])
def test_an_ultralytics_checkpoint_detects_as_it_does_in_ultralytics(frames, tmp_path, layout):
    theirs = library().nn.tasks.DetectionModel(layout, nc=2, verbose=False)
    theirs.names, theirs.end2end = {0: "gate", 1: "buoy"}, False
    for _ in range(30):
        theirs(as_images(frames[:2]))  # settles batch norm, without which every cell predicts its bias
    torch.save({"model": theirs.eval().half(), "ema": None, "train_args": {"imgsz": 64}}, tmp_path / "best.pt")
    ours = load(tmp_path / "best.pt")
    expected, found = theirs.float()(as_images(frames))[0].transpose(1, 2), ours(frames)
    assert (ours.classes, ours.image_size) == (("gate", "buoy"), (64, 64))
    assert_close(found.boxes * 64, expected[..., :4], atol=0.01, rtol=1e-3)
    assert_close(found.scores, expected[..., 4:], atol=1e-6, rtol=1e-2)


def test_a_pickle_does_not_get_to_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"model": Trap()}, tmp_path / "best.pt")
    with pytest.raises(InputError, match="not a model file"):
        load(tmp_path / "best.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda plain: plain.update(version=99), "version 99"),
        (lambda plain: plain.pop("format"), "not a detector or an encoder"),
        (lambda plain: plain["design"].update(classes=["gate"]), "do not fit"),
        (lambda plain: plain["weights"].popitem(), "do not fit"),
        (lambda plain: plain["weights"]["stem.conv.weight"].fill_(torch.nan), "not finite"),
        (lambda plain: plain["design"]["detector"]["layout"].update(activation="print(1)"), "unsupported activation"),
        (lambda plain: plain["design"]["detector"]["layout"]["backbone"].append([0, 1, "Path", []]), "layers: Path"),
    ],
)
def test_a_wrong_model_is_refused_with_the_cause(untrained, damage, message):
    damage(plain := to_plain(untrained("yolo")))
    with pytest.raises(InputError, match=message):
        from_plain(plain)


def test_a_missing_or_cut_off_file_is_named(untrained, tmp_path):
    with pytest.raises(InputError, match=r"no model file at .*model\.pt"):
        load(tmp_path)
    save(untrained("tiny_yolo"), path := tmp_path / "model.pt")
    data = path.read_bytes()
    for damaged in (data[: len(data) // 2], b"", b"not a model"):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"model\.pt is cut off"):
            load(path)


def test_the_shipped_detector_loads_without_the_heavy_libraries():
    code = (
        "import sys, torch; from representations.checkpoint import load;"
        "load('pretrained').exits(torch.zeros(1, 96, 96, 3, dtype=torch.uint8)); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"ultralytics", "cv2", "sklearn", "torchvision", "trackeval", "tensorboard", "matplotlib"} & set(loaded)
