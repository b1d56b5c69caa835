"""The transformer that answers a question from frozen tokens, and its training."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from representations.diffusion.positions import sinusoids
from representations.evaluation.settings import Vqa
from representations.training.optimiser import Optimisers
from representations.vqa.questions import ANSWERS
from representations.vqa.tokens import Padded, padded

SCORING_BATCH = 256
STANDARDISING_EXAMPLES = 2000


class Example(NamedTuple):
    words: Tensor  # (L, text size)
    sights: Tensor  # (K, image size); K may be 0
    answer: int


class Projection(nn.Linear):
    """Standardises by a sample (rows, D) first, so that no encoder gains or loses by its scale."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, sample: Tensor, outputs: int) -> None:
        super().__init__(sample.shape[1], outputs)
        measurable = len(sample) > 1
        self.register_buffer("mean", sample.float().mean(0) if measurable else torch.zeros(()))
        self.register_buffer("deviation", sample.float().std(0).clamp(min=0.01) if measurable else torch.ones(()))

    def forward(self, vectors: Tensor) -> Tensor:
        return super().forward((vectors - self.mean) / self.deviation)


class Answerer(nn.Module):
    """Both kinds of token are projected to one width, marked by a one-hot pair, and read through a CLS token."""

    def __init__(self, examples: Sequence[Example], settings: Vqa) -> None:
        super().__init__()
        width, (words, sights, _) = settings.width, zip(*examples[:STANDARDISING_EXAMPLES], strict=True)
        self.text, self.image = Projection(torch.cat(words), width - 2), Projection(torch.cat(sights), width - 2)
        self.cls = nn.Parameter(0.02 * torch.randn(width))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, settings.heads, 2 * width, 0.0, batch_first=True, norm_first=True)
            for _ in range(settings.layers)
        )
        self.classifier = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, len(ANSWERS))
        )

    def forward(self, words: Padded, sights: Padded) -> Tensor:
        """(N, answers) logits."""
        text, image = self.text(words.vectors), self.image(sights.vectors)
        text = text + sinusoids(torch.arange(text.shape[1], device=text.device), text.shape[2])
        marked = (
            torch.cat([part, mark.expand(*part.shape[:2], 2)], -1)
            for part, mark in zip((text, image), torch.eye(2, device=text.device), strict=True)
        )
        tokens = torch.cat([self.cls.expand(len(text), 1, -1), *marked], 1)
        padding = ~functional.pad(torch.cat([words.real, sights.real], 1), (1, 0), value=True)
        for layer in self.layers:
            tokens = layer(tokens, src_key_padding_mask=padding)
        return self.classifier(tokens[:, 0])

    def logits(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """And the true answers."""
        words, sights, answers = zip(*examples, strict=True)
        device = self.cls.device
        return self(padded(words, device), padded(sights, device)), torch.tensor(answers, device=device)


@torch.enable_grad()
def fitted(examples: Sequence[Example], settings: Vqa, seed: int, device: torch.device) -> Answerer:
    torch.manual_seed(seed)
    answerer = Answerer(examples, settings).to(device)
    optimisers = Optimisers(answerer, settings.optimiser, torch.float32)
    for step in trange(settings.steps, desc="probe", unit="step", leave=False, delay=2, mininterval=1):
        batch = [examples[at] for at in torch.randint(len(examples), (settings.batch_size,)).tolist()]
        functional.cross_entropy(*answerer.logits(batch)).backward()
        optimisers.step(settings.learning_rate, step, settings.steps)
    return answerer.eval()


@torch.no_grad()
def correct(answerer: Answerer, examples: Sequence[Example]) -> Tensor:
    """(examples,) bool"""
    batches = (answerer.logits(examples[at : at + SCORING_BATCH]) for at in range(0, len(examples), SCORING_BATCH))
    return torch.cat([logits.argmax(1) == answers for logits, answers in batches]).cpu()
