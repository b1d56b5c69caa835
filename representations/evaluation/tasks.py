"""The tasks of `representations.evaluate`. Each returns its metrics and leaves its pictures in the output folder."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch

from configs.output import write_metrics
from configs.schema import InputError
from representations.checkpoint import detector_of, place
from representations.datasets import mot
from representations.datasets.records import UNSPLIT, Clip, Dataset, Frame, class_table
from representations.datasets.sources import open_data
from representations.datasets.store import pad
from representations.encoder import Encoder
from representations.evaluation import probes
from representations.evaluation.detection import DetectionScore
from representations.evaluation.pictures import SHEET_FRAMES, sheet
from representations.evaluation.reconstruction import mean_squared_errors
from representations.evaluation.settings import EvaluateSettings
from representations.evaluation.tracking import hota, track
from representations.inference import prepare
from representations.objects.model import ObjectModel
from representations.results import whole_or_nothing
from representations.stream import chunks

Metrics = dict[str, Any]


class Evaluation:
    def __init__(self, model: Encoder, dataset: Dataset, settings: EvaluateSettings) -> None:
        self.model, self.dataset, self.settings = model, dataset, settings
        name = dataset.first(settings.split) if settings.split else dataset.first("test", "val", "train", UNSPLIT)
        if name is None:
            raise InputError(f"{dataset.source} has no {settings.split or 'test'} split")
        self.split = name
        self.moving = settings.task in ("tracking", "digit_sum") or model.clip_length > 1
        if settings.task != "reconstruction" and not dataset.splits[name].labelled:
            raise InputError(f"task={settings.task} needs labels, and {dataset.source} has none in its {name} split")

    def clips(self, split: str | None = None) -> Iterable[Clip]:
        return self.dataset.splits[split or self.split].sequences(moving=self.moving)

    def _relabelled(self, clips: Iterable[Clip]) -> Iterator[Clip]:
        """With the model's class numbers, and without the classes that it does not know."""
        table = class_table(self.dataset, self.model.classes)
        for clip in clips:
            yield clip._replace(frames=(Frame(image, labels.renumbered(table)) for image, labels in clip.frames))

    def _sheet(self, model: Encoder, path: Path) -> None:
        first = next(chunks(model, self.clips()))
        sheet(model, first.clips[:, :SHEET_FRAMES], first.reset[:, :SHEET_FRAMES]).save(path)

    def _with_control(self, measure: Callable[[Encoder], Metrics], key: str) -> Metrics:
        """The metrics, and `key` again for an untrained encoder over the same detector."""
        metrics = measure(self.model)
        if self.settings.control and isinstance(self.model, ObjectModel):
            torch.manual_seed(self.settings.seed)
            untrained = ObjectModel(self.model.detector, self.model.network)
            untrained.selection = self.model.selection
            metrics[f"untrained_{key}"] = measure(place(untrained, self.model.device).eval())[key]
        return metrics

    def _fit_and_test(self, collect: Callable[[Iterable[Clip]], probes.Rows]) -> tuple[probes.Rows, probes.Rows]:
        """A probe is never scored on what it was fitted on."""
        if self.split == "train" or "train" not in self.dataset.splits:
            return probes.divide(collect(self.clips()), self.settings.probe.held_out)
        return collect(_limited(self.clips("train"), self.settings.probe.frames)), collect(self.clips())

    def detection(self, out: Path) -> Metrics:
        self.moving = False
        detector = detector_of(self.model)
        detector.selection = self.model.selection
        score, frames = DetectionScore(detector), 0
        for chunk in chunks(detector, self._relabelled(self.clips())):
            score.add(chunk.clips[0], pad([each.frame.labels for each in chunk.places]))
            frames += len(chunk.places)
        if not score.by_class():
            raise InputError(f"{self.dataset.source} has no box of {', '.join(detector.classes)} to score")
        self._sheet(detector, out / "detection.png")
        return score.result() | {"frames": frames, "classes": score.by_class()}

    def reconstruction(self, out: Path) -> Metrics:
        if not isinstance(self.model, ObjectModel):
            raise InputError(
                f"a {self.model.kind} model has no decoder; reconstruction needs ssdir, ssdir_yolo or rdir"
            )
        self._sheet(self.model, out / "reconstruction.png")
        return mean_squared_errors(self.model, ((each.clips, each.reset) for each in chunks(self.model, self.clips())))

    def classification(self, out: Path) -> Metrics:
        probe = self.settings.probe

        def measure(model: Encoder) -> Metrics:
            fit, test = self._fit_and_test(partial(probes.match_objects, model))
            metrics = probes.classify(fit, test, probe.regularisation)
            if model is self.model:
                probes.plot_tsne(
                    test, self.dataset.classes, probe.plotted, self.settings.seed, out / "classification.png"
                )
            return metrics | {"objects": len(test.found)}

        return self._with_control(measure, "accuracy")

    def digit_sum(self, out: Path) -> Metrics:
        if not all(map(str.isdecimal, self.dataset.classes)):
            raise InputError(f"digit_sum needs classes named by digits, not {', '.join(self.dataset.classes)}")
        values = [int(name) for name in self.dataset.classes]

        def measure(model: Encoder) -> Metrics:
            fit, test = self._fit_and_test(partial(probes.sum_clips, model, values=values))
            return probes.regress(fit, test) | {"clips": len(test.total)}

        self._sheet(self.model, out / "digit_sum.png")
        return self._with_control(measure, "r2")

    def tracking(self, out: Path) -> Metrics:
        if not self.dataset.splits[self.split].clips:
            raise InputError(f"tracking needs MOT sequences, and {self.dataset.source} has only stills")

        def measure(model: Encoder) -> Metrics:
            results = track(model, self._relabelled(self.clips()), self.settings.tracking)
            if model is self.model:
                (out / "tracks").mkdir()
                for clip in results:
                    rows = (mot.rows_of(at, each, clip.image_size) for at, each in enumerate(clip.by_latents, 1))
                    (out / "tracks" / f"{clip.name}.txt").write_text("".join(rows))
            by_iou = hota((clip.truth, clip.by_iou) for clip in results)["hota"]
            frames = sum(len(clip.truth) for clip in results)
            return hota((clip.truth, clip.by_latents) for clip in results) | {"iou_hota": by_iou, "frames": frames}

        self._sheet(self.model, out / "tracking.png")
        return self._with_control(measure, "hota")


def _limited(clips: Iterable[Clip], frames: int) -> Iterator[Clip]:
    """The first clips, until they hold this many frames."""

    def counted(clip: Clip) -> Iterator[Frame]:
        nonlocal frames
        for frame in clip.frames:
            frames -= 1
            yield frame

    for clip in clips:
        yield clip._replace(frames=counted(clip))
        if frames <= 0:
            return


@torch.no_grad()
def evaluate(settings: EvaluateSettings) -> Path:
    evaluation = Evaluation(prepare(settings), open_data(settings), settings)
    with whole_or_nothing(settings.out, settings.task, settings, (f"{settings.task}.png", "tracks")) as out:
        metrics = getattr(evaluation, settings.task)(out)
        write_metrics(out, metrics | {"split": evaluation.split})
    print(", ".join(f"{key} {value:.4g}" for key, value in metrics.items() if isinstance(value, float)))
    print(f"Wrote {out}")
    return out
