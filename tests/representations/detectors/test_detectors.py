"""The three detectors, and one that ultralytics trained."""

import pytest
import torch
from torch.testing import assert_close

from configs.schema import InputError
from representations.checkpoint import build_detector, load
from representations.detectors.yolo import library
from representations.models.encoder import Targets
from representations.models.layers import as_cells, as_images

pytestmark = pytest.mark.usefixtures("no_gradients")


def whole(model, clips):
    return model.encode_clips(clips, *model.fresh(clips))[0]


@pytest.mark.parametrize("kind", ["tiny_yolo", "ssd", "yolo"])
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
