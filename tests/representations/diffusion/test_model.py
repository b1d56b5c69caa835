"""DetDiff's parts, against values worked by hand."""

import math
import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest
import scipy.linalg
import torch
from torch.testing import assert_close

from configs.schema import InputError
from representations.checkpoint import load, save
from representations.datasets.records import labels_of
from representations.detectors.detector import Detections
from representations.diffusion.attention import Placement, RotaryCrossAttention
from representations.diffusion.autoencoders import PatchBasis
from representations.diffusion.decoder import build_scheduler, build_unet
from representations.diffusion.model import box_mask, jittered
from representations.diffusion.positions import positional_encoding
from representations.evaluation.fidelity import frechet_distance
from representations.evaluation.removal import Verdict
from representations.models import hub
from representations.models.encoder import ObjectLatents, Targets
from representations.models.layers import as_images

NOTHING = Targets(torch.zeros(6, 1, 4), torch.full((6, 1), -1))
SMALL = "detdiff.network.decoder.unet.widths=[16,16]", "detdiff.network.decoder.noise.sampling_steps=2"
STOCK = "detdiff.network.decoder.unet.rotary=false", "detdiff.network.decoder.unet.self_attention=true"


def scene_in(model, frames):
    return model.infer(frames[:, None], *model.fresh(frames[:, None]))[0]


def test_positional_encoding_by_hand():
    encoded = positional_encoding(torch.tensor([[3.9 / 128, 1.0]]), size=8, bins=128)
    waves = [wave(place * speed) for place in (3, 127) for speed in (1, 0.01) for wave in (math.sin, math.cos)]
    assert encoded[0].tolist() == pytest.approx(waves, abs=1e-5)


@torch.no_grad()
def test_tokens_are_latents_plus_positions_unless_ablated(untrained, frames):
    for ablation, gain in (("none", 1), ("no-pe", 0)):
        model = untrained("detdiff", *SMALL, f"ablation={ablation}")
        scene = scene_in(model, frames)
        places = positional_encoding(scene.objects.where[..., :2], model.what_size, 128)
        assert_close(model.decoder.tokens(scene)[:, 1:], scene.objects.what + gain * places)
        elsewhere = scene.moved(scene.objects.present > 0, torch.full((6, 2), 0.9))
        assert torch.equal(model.draw(scene), model.draw(elsewhere)) == (ablation == "no-pe")


def test_training_draws_cells_by_confidence_then_keeps_the_best(untrained):
    model = untrained("detdiff", *SMALL, "detdiff.network.samples=3")
    confidence = torch.zeros(2000, 200)
    confidence[:, :5] = torch.tensor([0.3, 1.0, 0.999999, 0.2, 0.1])
    boxes = torch.stack([torch.arange(200) / 200, *torch.tensor([[0.5], [0.004], [0.1]]).expand(3, 200)], 1)
    boxes[2] = boxes[1] * 1.01
    found = Detections([], [], boxes.expand(2000, -1, -1), confidence[..., None])

    cells, filled, is_object = model.sample_cells(found)
    assert cells.shape == (2000, 3 + 2)  # 1 % of the cells are negatives
    assert filled[:, 3:].all() and not is_object[:, 3:].any()
    assert not torch.isin(cells[:, 3:], torch.tensor([1, 2])).any()
    shares = torch.bincount(cells[is_object]) / 2000
    assert shares.tolist() == pytest.approx([0.3, 1, 0, 0.2, 0.1 * (1 - 0.3 * 0.2)], abs=0.03)

    model.network = model.network.model_copy(update={"sample_overlap": 1.0})  # as in the thesis's preset
    assert (model.sample_cells(found)[0][:, :2] == torch.tensor([1, 2])).all()


def test_the_three_losses_by_hand(untrained, frames, monkeypatch):
    assert "objects" not in untrained("detdiff", *SMALL, "ablation=no-obj").losses(frames[:, None], NOTHING)
    model = untrained("detdiff", *SMALL, "detdiff.network.jitter=0", "detdiff.network.kl_weight=0.1")
    size = model.what_size
    latents = torch.cat([torch.full((6, 2, size), 2.0), torch.full((6, 2, size), 4 + math.log(3))], -1)
    cells, filled = torch.zeros(6, 2, dtype=torch.long), torch.ones(6, 2, dtype=torch.bool)
    boxes = torch.tensor([[0.25, 0.25, 0.5, 0.5], [0.75, 0.75, 0.5, 0.5]]).expand(6, 2, 4)
    monkeypatch.setattr(model.what, "forward", lambda *_: latents)
    monkeypatch.setattr(model, "sample_cells", lambda _: (cells, filled, torch.tensor([[True, False]] * 6)))
    monkeypatch.setattr(Detections, "objects", lambda *_: ObjectLatents(boxes, filled.float(), *[None] * 3))
    monkeypatch.setattr(model.decoder, "attempt", lambda *_: (torch.full((6, 24, 8, 8), 0.5), torch.zeros(6, 24, 8, 8)))

    losses = {name: value.item() for name, value in model.losses(frames[:, None], NOTHING).items()}
    # The unfitted basis passes 24 of a patch's 192 values on, and only the object's quarter of the image counts.
    expected = {"diffusion": 0.25, "objects": 200 * 0.25 / 8 / 4, "kl": 0.1 * (4 + 3 - math.log(3) - 1) / 2}
    assert losses == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("prediction", ["epsilon", "v_prediction", "sample"])
def test_a_perfect_denoiser_has_no_loss_and_samples_the_picture(untrained, frames, monkeypatch, prediction):
    decoder = untrained("detdiff", *SMALL, f"detdiff.network.decoder.noise.prediction={prediction}").decoder
    clean = decoder.autoencoder.encode(as_images(frames))
    kept = (1 - torch.linspace(0.00085**0.5, 0.012**0.5, 1000).square()).cumprod(0)

    def perfect(noisy, levels, scene):
        signal, noise = (each.sqrt().view(-1, 1, 1, 1) for each in (kept[levels], 1 - kept[levels]))
        epsilon = (noisy - signal * clean) / noise  # equation 5.5
        return {"epsilon": epsilon, "sample": clean, "v_prediction": signal * epsilon - noise * clean}[prediction]

    monkeypatch.setattr(decoder, "predict", perfect)
    scene = scene_in(untrained("detdiff", *SMALL), frames)
    assert_close(*decoder.attempt(as_images(frames), scene), atol=1e-3, rtol=1e-3)
    assert_close(decoder.sample(scene, 0), decoder.autoencoder.decode(clean), atol=1e-3, rtol=1e-3)


def test_gradients_reach_the_neck_and_not_the_detector(untrained, frames):
    model = untrained("detdiff", *SMALL).train()
    sum(model.losses(frames[:, None], NOTHING).values()).backward()
    assert all(weight.grad is None for weight in model.detector.parameters()) and not model.detector.training
    assert next(model.neck.parameters()).grad.any()
    # Each scale also gets the backbone's last map of its size, and a thumbnail.
    assert [block[0].in_channels for block in model.mixer.unify] == [32 + 32 + 12, 64 + 64 + 12, 64 + 64 + 12]


@torch.no_grad()
@pytest.mark.parametrize("attention", [(), STOCK])
def test_an_empty_slot_is_as_good_as_no_slot(untrained, frames, attention):
    model = untrained("detdiff", *SMALL, *attention)
    scene, noisy = scene_in(model, frames), torch.randn(6, *model.decoder.latent_shape)
    emptied = scene.without((torch.arange(8) >= 2).expand(6, -1))
    shorter = scene._replace(objects=ObjectLatents(*(part[:, :2] for part in scene.objects)))
    whole, first, second = (model.decoder.predict(noisy, torch.tensor(500), each) for each in (scene, emptied, shorter))
    assert_close(first, second, atol=1e-4, rtol=1e-3)
    assert not torch.allclose(whole, first, atol=1e-3)


@torch.no_grad()
def test_rotary_attention_depends_on_offsets_only(untrained):
    layer = untrained("detdiff", *SMALL).decoder.unet.down_blocks[0].attentions[0].transformer_blocks[0].attn2
    pixels, centres, hidden, tokens = (
        torch.rand(9, 2),
        torch.rand(1, 4, 2),
        torch.randn(1, 9, 16),
        torch.randn(1, 4, 32),
    )

    def attend(pixels, centres):
        return RotaryCrossAttention()(
            layer, hidden, tokens, None, Placement(centres, torch.ones(1, 4) > 0, {9: pixels})
        )

    shift = torch.tensor([0.3, -0.17])
    assert_close(attend(pixels + shift, centres + shift), attend(pixels, centres), atol=1e-4, rtol=1e-3)
    assert not torch.allclose(attend(pixels, centres + shift), attend(pixels, centres), atol=1e-2)


def test_a_patch_basis_keeps_what_its_channels_can_hold():
    random = torch.Generator().manual_seed(0)
    patches = 0.4 + 0.05 * torch.randn(50, 4, 6, 3, generator=random) @ torch.randn(3, 12, generator=random)
    images = torch.nn.functional.pixel_shuffle(patches.permute(0, 3, 1, 2), 2)
    basis = PatchBasis(2, 3)
    basis.fit(images.split(16))
    assert_close(basis.decode(basis.encode(images)), images)
    assert basis.encode(images)[:, 0].std().item() == pytest.approx(1, abs=0.01)


def test_a_box_found_in_a_jittered_frame_goes_back_to_its_object():
    frames = torch.zeros(1, 20, 30, 3)
    frames[0, 9, 14] = 1
    for seed in range(10):
        torch.manual_seed(seed)
        shifted, offset = jittered(frames, 4)
        ((row, column),) = shifted[0, ..., 0].nonzero()
        assert_close(torch.tensor([column / 30, row / 20, 0, 0]) + offset, torch.tensor([14 / 30, 9 / 20, 0, 0]))


def test_box_mask_by_hand():
    boxes = torch.tensor([[[0.25, 0.25, 0.5, 0.5], [0.5, 0.25, 0.5, 0.5], [0.5, 0.75, 1, 0.5]]])
    mask = box_mask(boxes, torch.tensor([[True, True, False]]), torch.zeros(1, 2, 4))
    assert mask.int().tolist() == [[[1, 1, 1, 0], [0, 0, 0, 0]]]


def test_the_thesis_preset_is_table_5_1(settings):
    thesis = settings("model=detdiff", "dataset=digits", "preset=thesis")
    stage, network = thesis.detdiff, thesis.detdiff.network
    assert (thesis.yolo.network.image_size, thesis.layout, stage.learning_rate) == ((256, 256), "large", 1e-4)
    assert (network.what_size, network.what_layers, network.object_weight, network.kl_weight) == (192, 2, 10, 0.1)
    assert (network.selection.threshold, network.selection.overlap, network.negative_share) == (0.25, 0.45, 0.01)
    assert (thesis.optimiser.weight_decay, thesis.optimiser.max_gradient, thesis.optimiser.ramp) == (0.01, 1, 0.01)
    assert build_scheduler(network.decoder.noise).betas[[0, -1]].tolist() == pytest.approx([0.00085, 0.012])
    epochs = [stage.loss_factors(stage.steps * epoch // 100)["kl"] for epoch in (0, 1, 1.5, 2, 100)]
    assert epochs == [0, 0, 0.5, 1, 1]
    with torch.device("meta"):
        unet = build_unet(network.decoder.unet, 4, network.what_size)
    assert [block.resnets[0].out_channels for block in unet.down_blocks] == [192, 384, 768, 768]
    assert settings("model=ssdir", "preset=thesis").image_size == (416, 416)


@torch.no_grad()
def test_the_encoder_runs_the_same_without_its_decoder_or_diffusers(untrained, frames, tmp_path):
    save(model := untrained("detdiff", *SMALL), tmp_path / "model.pt")
    assert_close(load(tmp_path).draw(scene_in(model, frames)), model.draw(scene_in(model, frames)), atol=0.05, rtol=0)
    encoder = load(tmp_path, diffusion=False)
    assert_close(scene_in(encoder, frames), scene_in(model, frames), atol=1e-4, rtol=1e-3)
    with pytest.raises(InputError, match="no decoder"):
        encoder.draw(scene_in(encoder, frames))
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['diffusers', 'transformers', 'timm', 'huggingface_hub']))\n"
        "from perception.trained import ObjectSlots\n"
        "print([ObjectSlots(name).model.kind for name in sys.argv[1:]])"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, tmp_path, "pretrained-detdiff"], capture_output=True, text=True
    )
    assert result.stdout.strip() == "['detdiff', 'detdiff']", result.stderr


@pytest.mark.parametrize("rows", [4, 60])
def test_frechet_distance_is_equation_1_10(rows):
    random = np.random.default_rng(0)
    first, second = random.normal(size=(rows, 6)), 1 + random.normal(size=(40, 6)) @ random.normal(size=(6, 6))
    one, other = np.cov(first.T), np.cov(second.T)
    root = np.sqrt(scipy.linalg.eigvals(one @ other).real.clip(0)).sum()
    expected = np.square(first.mean(0) - second.mean(0)).sum() + np.trace(one + other) - 2 * root
    assert frechet_distance(torch.tensor(first), torch.tensor(second)) == pytest.approx(expected, rel=1e-6)


LEFT, RIGHT, CORNER, SHRED = (0, 0, 0.4, 0.4), (0.6, 0, 1, 0.4), (0.6, 0.6, 1, 1), (0, 0, 0.2, 0.2)


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ({LEFT: 0, RIGHT: 1}, {RIGHT: 1}, (True, True, True)),
        ({RIGHT: 1}, {RIGHT: 1}, (False, True, True)),
        ({LEFT: 0, RIGHT: 1}, {LEFT: 1, RIGHT: 1}, (True, False, True)),
        ({LEFT: 0, RIGHT: 1}, {SHRED: 0, RIGHT: 1}, (True, False, True)),
        ({LEFT: 0, RIGHT: 1}, {}, (True, True, False)),
        ({LEFT: 0, RIGHT: 1}, {RIGHT: 0}, (True, True, False)),
        ({LEFT: 0, RIGHT: 1}, {RIGHT: 1, CORNER: 0}, (True, True, False)),
        ({LEFT: 0, CORNER: 0}, {CORNER: 0}, (True, True, True)),
    ],
)
def test_a_removal_must_take_its_object_and_no_other(before, after, verdict):
    def seen(objects):
        labels = labels_of(list(objects), list(objects.values()))
        return ObjectLatents(torch.tensor(labels.boxes), None, None, None, torch.tensor(labels.classes))

    assert Verdict.on(seen(before), seen(after), labels_of([LEFT, RIGHT], [0, 1]), target=0) == verdict


def test_a_model_that_cannot_be_had_says_how_to_supply_a_folder(monkeypatch, tmp_path):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    for source, cause in (("nobody/nothing", "cannot download nobody/nothing"), (str(tmp_path), "has no a.json")):
        with pytest.raises(InputError, match=rf"{cause}.* put a.json, b.safetensors in a folder and give t5=FOLDER"):
            hub.fetch(source, "t5", ["a.json", "b.safetensors"])
    with pytest.raises(InputError, match="neither a folder nor a name"):
        hub.fetch(str(tmp_path / "missing"), "t5", ["a.json"])
    with pytest.raises(InputError, match=r"needs no_such_library.*detdiff"):
        hub.require("torch", "no_such_library")
