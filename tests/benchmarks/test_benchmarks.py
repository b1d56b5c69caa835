import pytest
import torch

from benchmarks.__main__ import line
from benchmarks.measuring import Figure
from benchmarks.plain import PlainModel
from benchmarks.simulators import staged
from representations import checkpoint


@pytest.mark.parametrize("name", ["ssdir", "rdir"])
def test_the_plain_form_draws_and_learns_the_same(name):
    model = checkpoint.load(f"pretrained-{name}")
    clips, results = torch.from_numpy(staged(4, model.image_size)).unflatten(0, (2, 2)), []
    for form in (model, PlainModel(model).eval()):
        scene, _ = form.infer(clips, *form.fresh(clips))
        assert scene.objects.present.count_nonzero() > 4
        images = form.draw(scene)
        # The decoder keeps its statistics: those of a batch depend on how many patches it holds.
        form.train().decoder.eval()
        torch.manual_seed(0)
        losses = form.losses(clips, None)
        results.append((images, losses, torch.autograd.grad(sum(losses.values()), form.decoder.seed.weight)))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("figure", "text"),
    [
        (Figure("Steps", 30_000, "/s", "Peer", 20_000, 2), "| Steps | 30,000 /s | Peer: 20,000 | 1.50× | 2×: SHORT |"),
        (Figure("Race", 20, "s", "Peer", 90, 4, True, True), "| Race | 20 s | Peer: > 90 | > 4.50× | 4×: met |"),
        (Figure("Job", 200, "s", target=180, lower_is_better=True), "| Job | 200 s |  |  | 180 s: SHORT |"),
        (Figure("GPU", None, "/s", "no GPU"), "| GPU | no GPU | | | |"),
    ],
)
def test_a_ratio_is_above_one_where_we_are_better(figure, text):
    assert line(figure) == text
