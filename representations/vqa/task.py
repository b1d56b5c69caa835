"""`task=vqa`: an encoder's accuracy beside that of its controls, on VQA-v2 files or on generated questions."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from configs.schema import InputError
from representations.datasets.records import UNSPLIT, Dataset
from representations.evaluation.imagenet import ImageNetFeatures
from representations.evaluation.settings import EvaluateSettings
from representations.models.encoder import Encoder
from representations.vqa.probe import Example, correct, fitted
from representations.vqa.questions import Asked, Question, generated
from representations.vqa.tokens import T5, map_tokens, object_tokens

Source = Callable[[], Iterator[Asked]]
Sight = Callable[[Iterable[np.ndarray]], Iterator[Tensor]]


class Seen(NamedTuple):
    """One image."""

    tokens: Tensor
    questions: Iterable[Question]


class Answering:
    def __init__(self, model: Encoder, data: Dataset | Mapping[str, Source], settings: EvaluateSettings) -> None:
        self.model, self.settings = model, settings
        self.origin = "generated from the labels" if isinstance(data, Dataset) else "VQA-v2 files"
        self.sources = _from_labels(data, settings.seed) if isinstance(data, Dataset) else data
        wanted = (settings.split,) if settings.split else ("test", "val", "train", UNSPLIT)
        if not (found := [name for name in wanted if name in self.sources]):
            raise InputError(f"there are no questions in a {wanted[0]} split")
        self.split = found[0]

    def __call__(self, out: Path) -> dict[str, Any]:
        settings, device = self.settings, self.model.device
        t5 = T5(settings.t5, device)
        resnet = ImageNetFeatures(settings.resnet, "resnet", device) if settings.resnet else None
        fit, test = self._seen(partial(object_tokens, self.model))
        words = t5.embed(question.text for image in (*fit, *test) for question in image.questions)
        kinds = np.array([question.kind for image in test for question in image.questions])

        def score(prefix: str, *splits: list[Seen]) -> dict[str, Any]:
            first, second = (
                [Example(words[each.text], image.tokens, each.answer) for image in split for each in image.questions]
                for split in splits
            )
            if not (first and second):
                raise InputError("vqa needs questions to fit on, and questions about other images to score")
            seeds = range(settings.seed, settings.seed + settings.vqa.seeds)
            right = torch.stack([correct(fitted(first, settings.vqa, seed, device), second) for seed in seeds]).numpy()
            spread = {f"{prefix}accuracy_std": float(right.mean(1).std(ddof=1))} if len(seeds) > 1 else {}
            by_kind = {kind: float(right[:, kinds == kind].mean()) for kind in sorted(set(kinds.tolist()))}
            return {f"{prefix}accuracy": float(right.mean()), **spread, f"{prefix}kinds": by_kind}

        metrics = score("", fit, test)
        if settings.control:
            blind = ([image._replace(tokens=image.tokens[:0]) for image in split] for split in (fit, test))
            metrics |= score("text_only_", *blind)
        if resnet:
            metrics |= score("resnet_", *self._seen(partial(map_tokens, resnet)))
        print(f"Scored {len(kinds)} questions ({self.origin}) about {len(test)} images")
        return metrics | {"questions": len(kinds), "frames": len(test), "question_source": self.origin}

    def _seen(self, sight: Sight) -> tuple[list[Seen], list[Seen]]:
        """The images to fit on and those to score, which are never the same."""
        limits = self.settings.vqa

        def seen(split: str, limit: int) -> list[Seen]:
            questions = []

            def images() -> Iterator[np.ndarray]:
                for asked in islice(self.sources[split](), limit):
                    questions.append(asked.questions)
                    yield asked.image

            return list(map(Seen, list(sight(images())), questions))

        if self.split != "train" and "train" in self.sources:
            return seen("train", limits.fit_frames), seen(self.split, limits.test_frames)
        everything = seen(self.split, limits.fit_frames + limits.test_frames)
        cut = round(len(everything) * (1 - self.settings.probe.held_out))
        return everything[:cut], everything[cut:]


def _from_labels(dataset: Dataset, seed: int) -> dict[str, Source]:
    def source(name: str) -> Iterator[Asked]:
        return generated(dataset.splits[name].frames(), dataset.classes, (seed, *name.encode()))

    if not (names := [name for name, split in dataset.splits.items() if split.labelled]):
        raise InputError(f"task=vqa needs VQA-v2 files, or labels to make questions from; {dataset.source} has neither")
    return {name: partial(source, name) for name in names}
