"""Training, resuming, evaluating and encoding, through the commands."""

import os
import shutil
import signal

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from configs.schema import InputError
from representations.checkpoint import load, read_plain, save
from representations.datasets.folder import read_folder
from representations.datasets.video import Video
from representations.inference.stream import observe
from representations.models.shipped import shipped
from representations.training.loop import Loop

BRIEF = (
    *("validation.times=1", "validation.frames=8", "rdir.sequence.clip_length=3", "precision=float32"),
    *(f"{stage}.batch_size=2" for stage in ("ssd", "yolo", "ssdir", "ssdir_yolo", "rdir")),
    *("selection.threshold=1e-6", "selection.slots=3"),
)


@pytest.fixture(scope="module")
def rdir_run(command, moving_folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("rdir")
    extras = "ssdir_yolo.network.cloned_neck=true", "rdir.warm_up=1", "background=true"
    command("train", "model=rdir", f"data={moving_folder}", "steps=3", f"out={out}", *BRIEF, "layout=slim", *extras)
    return out


def test_one_command_runs_every_stage_over_a_frozen_detector(rdir_run):
    yolo, still, rdir = (load(rdir_run / name) for name in ("yolo.pt", "ssdir_yolo.pt", "model.pt"))
    assert [each.kind for each in (yolo, still, rdir)] == ["yolo", "ssdir_yolo", "rdir"]
    assert any((rdir_run / "tensorboard").iterdir())
    # Batch-norm statistics are in the state too.
    assert_close(rdir.detector.state_dict(), yolo.state_dict(), rtol=0, atol=0)
    assert not torch.equal(next(still.neck.parameters()), next(yolo.neck.parameters()))
    # This run is all warm-up, in which only the sequence encoder may move.
    assert_close({name: rdir.state_dict()[name] for name in still.state_dict()}, still.state_dict(), rtol=0, atol=0)
    assert all(gain.any() for gain in rdir.sequence.gains)


def test_unlabelled_footage_suffices_after_the_detector(command, rdir_run, moving_folder, tmp_path):
    footage = shutil.copytree(moving_folder / "clips/train", tmp_path / "footage", ignore=shutil.ignore_patterns("gt"))
    options = "model=rdir", "dataset=moving_digits", f"data={footage}", "steps=2", f"out={tmp_path / 'run'}", *BRIEF
    with pytest.raises(InputError, match=r"no labels .* init="):
        command("train", *options)
    assert command("train", *options, f"init={rdir_run / 'yolo.pt'}", "rnn=bigru")["mse"] > 0
    assert load(tmp_path / "run").bidirectional
    assert_close(load(tmp_path / "run").detector.state_dict(), load(rdir_run / "yolo.pt").state_dict())


def test_end_to_end_trains_the_detector_by_reconstruction(command, moving_folder, tmp_path):
    options = (
        "model=ssdir_yolo",
        "frozen_detector=false",
        "layout=slim",
        f"data={moving_folder}",
        "steps=2",
        f"out={tmp_path}",
        *BRIEF,
    )
    command("train", *options)
    assert not (tmp_path / "yolo.pt").exists()
    assert load(tmp_path).detector.stem.bn.bias.any()


def test_ctrl_c_saves_and_resuming_repeats_the_unbroken_run(command, moving_folder, tmp_path, monkeypatch):
    options = "model=ssdir", f"data={moving_folder}", "steps=4", *BRIEF
    command("train", *options, f"out={tmp_path / 'whole'}")
    learn = Loop._learn

    def interrupted(loop):
        if loop.step == 1:
            os.kill(os.getpid(), signal.SIGINT)
        return learn(loop)

    monkeypatch.setattr(Loop, "_learn", interrupted)
    for stage, arguments in (
        ("ssd", (*options, f"out={tmp_path / 'cut'}")),
        ("ssdir", (f"resume={tmp_path / 'cut'}",)),
    ):
        with pytest.raises(KeyboardInterrupt):
            command("train", *arguments)
        progress = read_plain(tmp_path / "cut/last.pt")["progress"]
        assert (progress["stage"], progress["step"]) == (stage, 2)
    command("train", f"resume={tmp_path / 'cut'}")
    assert_close(load(tmp_path / "cut").state_dict(), load(tmp_path / "whole").state_dict())
    assert command("train", f"resume={tmp_path / 'cut'}", "steps=6")["steps"] == 6
    with pytest.raises(InputError, match="seed= cannot change"):
        command("train", f"resume={tmp_path / 'cut'}", "seed=1")


EASY = (
    *("dataset=digits", "dataset.image_size=[32,32]", "image_size=[32,32]", "dataset.sides=[24,30]", "layout=slim"),
    *("dataset.digits=[1,1]", "dataset.train=300", "dataset.val=40", "validation.times=1", "augment.warp=0"),
)


@pytest.mark.parametrize("kind", ["tiny_yolo", "ssd", "yolo"])
def test_a_short_run_learns_to_detect(command, mnist, tmp_path, kind):
    options = (
        f"model={kind}",
        f"{kind}.batch_size=16",
        f"{kind}.learning_rate=0.015",
        "ssd.network.box_sides=[0.3,0.5,0.8]",
        "steps=120",
    )
    metrics = command("train", *EASY, *options, f"data={mnist}", f"out={tmp_path}")
    assert metrics["ap50"] > 0.7
    assert metrics["iou"] > 0.6


def test_a_short_run_learns_to_reconstruct_and_to_tell_digits_apart(command, mnist, tmp_path):
    sizes = "ssd.batch_size=16", "ssdir.batch_size=8", "ssdir.network.samples=2", "ssdir.network.patch_size=16"
    steps = (
        "ssd.steps=100",
        "ssdir.steps=100",
        "ssd.learning_rate=0.015",
        "ssdir.learning_rate=0.015",
        "ssd.network.box_sides=[0.3,0.5,0.8]",
    )
    metrics = command("train", *EASY, "model=ssdir", *sizes, *steps, f"data={mnist}", f"out={tmp_path / 'run'}")
    data = "dataset.image_size=[32,32]", "dataset.sides=[24,30]", "dataset.digits=[1,1]", "dataset.train=200"
    options = f"model={tmp_path / 'run'}", f"data={mnist}", *data, "dataset.val=40", "split=val", "probe.plotted=20"
    scores = command("evaluate", "task=classification", *options, f"out={tmp_path / 'probe'}")
    assert metrics["mse"] < 0.02
    assert scores["accuracy"] > 0.8
    assert "untrained_accuracy" in scores
    assert (tmp_path / "probe/classification.png").exists()


@pytest.mark.parametrize(
    ("task", "keys"),
    [
        ("detection", {"ap50", "iou"}),
        ("reconstruction", {"mse", "object_mse"}),
        ("digit_sum", {"r2", "count_r2", "untrained_r2"}),
        ("tracking", {"hota", "iou_hota", "untrained_hota"}),
    ],
)
def test_each_task_leaves_its_metrics_and_picture(command, rdir_run, moving_folder, tmp_path, task, keys):
    metrics = command("evaluate", f"model={rdir_run}", f"task={task}", f"data={moving_folder}", f"out={tmp_path}")
    assert keys <= metrics.keys()
    assert (metrics["split"], metrics.get("frames", 12)) == ("test", 12)
    assert (tmp_path / f"{task}.png").exists()


@pytest.mark.parametrize("rnn", ["gru", "bigru"])
def test_a_clip_gives_the_same_latents_alone_or_after_another(untrained, moving_folder, rnn):
    model, clips = untrained("rdir", f"rnn={rnn}"), read_folder(moving_folder).splits["test"].clips
    together = [objects.what for _, objects in observe(model, clips())]
    alone = [objects.what for clip in clips() for _, objects in observe(model, [clip])]
    assert_close(together, alone, atol=1e-4, rtol=1e-3)


def test_encode_writes_every_object_and_a_video(command, untrained, moving_folder, tmp_path):
    save(model := untrained("rdir"), tmp_path / "model.pt")
    command("encode", f"model={tmp_path}", f"source={moving_folder / 'clips/val'}", f"out={tmp_path / 'out'}")
    latents = np.load(tmp_path / "out/latents.npz")
    expected = [objects for _, objects in observe(model, read_folder(moving_folder).splits["val"].clips())]
    assert_close(torch.tensor(latents["what"]), torch.cat([each.what for each in expected]), atol=1e-4, rtol=1e-3)
    assert latents["frame"].tolist() == [at % 3 for at, each in enumerate(expected) for _ in each.present]
    assert latents["lengths"].tolist() == [3, 3]
    assert len(list(Video.open(tmp_path / "out/annotated.mp4").images())) == 6


@pytest.mark.parametrize(("name", "least"), [("pretrained", 0.8), ("pretrained-ssdir", 0.7), ("pretrained-rdir", 0.7)])
def test_the_shipped_models_find_the_gate_in_the_twin(command, tmp_path, name, least):
    metrics = command("evaluate", f"model={name}", "dataset.test=200", "seed=7", f"out={tmp_path}")
    assert metrics["classes"]["gate"]["iou"] > least
    assert shipped()[name].stat().st_size < 3e6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "model=resnet"), "unknown option model=resnet"),
        (("train", "steps=0"), "steps=0"),
        (("train", "dataset=mot"), "needs data="),
        (("train", "image_size=[9000,9000]"), "4096"),
        (("train", "model=yolo", "image_size=[100,100]"), "multiple of 32"),
        (("train", "model=ssd", "init=pretrained"), "cannot start model=ssd"),
        (("train", "init=pretrained", "image_size=[64,64]"), "image_size= cannot change"),
        (("train", "data=nowhere"), "nowhere does not exist"),
        (("train", "device=cuda:99"), "not available"),
        (("train", "data={broken}", "model=ssd"), "cannot read the image .*000002.png"),
        (("generate", "dataset=mot"), "read from disk"),
        (("generate", "dataset=digits", "dataset.digits=[2,10]"), "do not fit"),
        (("evaluate",), "model= is required"),
        (("evaluate", "model=pretrained", "task=reconstruction"), "no decoder"),
        (("evaluate", "model=pretrained", "task=digit_sum", "data={broken}"), "cannot read the image"),
        (("encode", "model=pretrained", "source={broken}"), "cannot read the image .*000002.png"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_nothing(command, moving_folder, tmp_path, arguments, message):
    broken = shutil.copytree(moving_folder / "clips/val", tmp_path / "broken")
    (broken / "000002/img1/000002.png").write_bytes(b"\x89PNG")
    with pytest.raises(InputError, match=message):
        command(*(each.format(broken=broken) for each in arguments), f"out={tmp_path / 'out'}")
    assert not (tmp_path / "out").exists()
