"""Pictures and questions as sequences of vectors. They are made once, before any probe is trained."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from representations.datasets.records import Clip, Frame
from representations.evaluation.imagenet import ImageNetFeatures
from representations.inference.stream import observe
from representations.models import hub
from representations.models.encoder import Encoder
from representations.models.layers import as_cells

T5_FILES = ("config.json", "model.safetensors", "tokenizer.json")
MAX_WORDS = 64  # tokens of a question; the rest is cut off
BATCH = 64


class Padded(NamedTuple):
    vectors: Tensor  # (N, L, D)
    real: Tensor  # (N, L) bool; false in the padding


def padded(sequences: Sequence[Tensor], device: torch.device) -> Padded:
    vectors = pad_sequence(list(sequences), batch_first=True).to(device).float()
    lengths = torch.tensor([len(each) for each in sequences], device=device)
    return Padded(vectors, torch.arange(vectors.shape[1], device=device) < lengths[:, None])


class T5:
    """The encoder half of a pretrained T5."""

    def __init__(self, source: str, device: torch.device) -> None:
        hub.require("transformers")
        with hub.opened(source, "t5", T5_FILES) as folder:
            from tokenizers import Tokenizer
            from transformers import T5EncoderModel

            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self.model = T5EncoderModel.from_pretrained(folder, use_safetensors=True).to(device).eval()
        self.tokenizer.enable_truncation(MAX_WORDS)
        self.tokenizer.enable_padding()

    @torch.no_grad()
    def embed(self, texts: Iterable[str]) -> dict[str, Tensor]:
        """(words, D) for each distinct text, in half precision."""
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        embedded: dict[str, Tensor] = {}
        for start in range(0, len(distinct), BATCH):
            batch = distinct[start : start + BATCH]
            coded = self.tokenizer.encode_batch(batch)
            ids, real = torch.tensor([(each.ids, each.attention_mask) for each in coded]).unbind(1)
            states = self.model(ids.to(self.model.device), real.to(self.model.device)).last_hidden_state.cpu().half()
            embedded |= {text: rows[kept.bool()] for text, rows, kept in zip(batch, states, real, strict=True)}
        return embedded


def object_tokens(model: Encoder, images: Iterable[np.ndarray]) -> Iterator[Tensor]:
    """(objects, 6 + D) for each image: what a policy gets too. The detector's label is not among it."""
    for _, objects in observe(model, (Clip("", [Frame(image)]) for image in images)):
        yield torch.cat([objects.present[:, None], objects.where, objects.depth[:, None], objects.what], 1)


def map_tokens(network: ImageNetFeatures, images: Iterable[np.ndarray]) -> Iterator[Tensor]:
    """(cells, channels) for each image, in half precision."""
    return (as_cells([network(torch.tensor(image)[None])])[0].half() for image in images)
