"""The work of `representations.evaluate`: open the model and the data, run one task, and save its metrics."""

from contextlib import ExitStack
from pathlib import Path

import torch

from configs.output import whole_or_nothing, write_metrics
from representations.datasets.census import census
from representations.datasets.records import UNSPLIT
from representations.datasets.sources import open_data
from representations.evaluation.settings import EvaluateSettings
from representations.evaluation.tasks import Evaluation
from representations.inference.loading import prepare
from representations.training.hardware import keep_freed_memory
from representations.vqa.files import read_vqa
from representations.vqa.task import Answering


@torch.no_grad()
def evaluate(settings: EvaluateSettings) -> Path:
    keep_freed_memory()
    model = prepare(settings, diffusion=settings.task in ("reconstruction", "removal"))
    evaluation: Answering | Evaluation
    with ExitStack() as cleanup:
        if settings.task == "vqa" and settings.data and (published := read_vqa(settings.data)):
            evaluation = Answering(model, published, settings)
        else:
            dataset = cleanup.enter_context(census(open_data(settings)))
            evaluation = (Answering if settings.task == "vqa" else Evaluation)(model, dataset, settings)
        with whole_or_nothing(settings.out, settings.task, settings, (f"{settings.task}.png", "tracks")) as out:
            metrics = evaluation(out)
            write_metrics(out, metrics | {"split": evaluation.split})
    figures = ", ".join(f"{key} {value:.4g}" for key, value in metrics.items() if isinstance(value, float))
    print(f"{figures} on {'all frames' if evaluation.split == UNSPLIT else f'the {evaluation.split} split'}")
    print(f"Wrote {out}")
    return out
