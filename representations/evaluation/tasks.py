"""The tasks of `representations.evaluate`. Each returns its metrics and leaves its pictures in the output folder."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch

from configs.schema import InputError
from representations.checkpoint import build_over, detector_of, load, place
from representations.datasets.formats import mot
from representations.datasets.records import UNSPLIT, Clip, Dataset, Frame, class_table
from representations.datasets.store import pad
from representations.diffusion.model import DetDiff
from representations.evaluation import probes
from representations.evaluation.detection import DetectionScore
from representations.evaluation.fidelity import Fid, fidelity
from representations.evaluation.imagenet import ImageNetFeatures
from representations.evaluation.removal import Removal
from representations.evaluation.settings import EvaluateSettings
from representations.evaluation.tracking import hota, track
from representations.inference.pictures import SHEET_FRAMES, sheet
from representations.inference.stream import chunks, scenes
from representations.models.encoder import Encoder
from representations.objects.encoder import ObjectEncoder, with_decoder

Metrics = dict[str, Any]


class Evaluation:
    def __init__(self, model: Encoder, dataset: Dataset, settings: EvaluateSettings) -> None:
        self.model, self.dataset, self.settings = model, dataset, settings
        order = [name for name in ("test", "val", "train", UNSPLIT) if name in dataset.splits]
        if settings.task != "reconstruction":  # the test splits of COCO and MOTChallenge come without their labels
            order.sort(key=lambda name: not dataset.splits[name].labelled)
        name = dataset.first(settings.split) if settings.split else dataset.first(*order)
        if name is None:
            raise InputError(f"{dataset.source} has no {settings.split or 'test'} split")
        self.split = name
        self.moving = settings.task in ("tracking", "digit_sum") or model.clip_length > 1
        if settings.task != "reconstruction" and not dataset.splits[name].labelled:
            raise InputError(f"task={settings.task} needs labels, and {dataset.source} has none in its {name} split")

    def clips(self, split: str | None = None) -> Iterable[Clip]:
        return self.dataset.splits[split or self.split].sequences(moving=self.moving)

    def __call__(self, out: Path) -> Metrics:
        return getattr(self, self.settings.task)(out)

    def _relabelled(self, clips: Iterable[Clip], model: Encoder | None = None) -> Iterator[Clip]:
        """With the model's class numbers, and without the classes that it does not know."""
        table = class_table(self.dataset, (model or self.model).classes)
        for clip in clips:
            yield clip._replace(frames=(Frame(image, labels.renumbered(table)) for image, labels in clip.frames))

    def _sheet(self, model: Encoder, path: Path) -> None:
        first = next(chunks(model, self.clips()))
        sheet(model, first.clips[:, :SHEET_FRAMES], first.reset[:, :SHEET_FRAMES]).save(path)

    def _with_control(self, measure: Callable[[Encoder], Metrics], key: str) -> Metrics:
        """The metrics, and `key` again for an untrained encoder over the same detector."""
        metrics = measure(self.model)
        if self.settings.control and isinstance(self.model, ObjectEncoder):
            torch.manual_seed(self.settings.seed)
            untrained = build_over(self.model.detector, self.model.network)
            untrained.selection = self.model.selection
            metrics[f"untrained_{key}"] = measure(place(untrained, self.model.device).eval())[key]
        return metrics

    def _fit_and_test(self, collect: Callable[[Iterable[Clip]], probes.Rows]) -> tuple[probes.Rows, probes.Rows]:
        """A probe is never scored on what it was fitted on."""
        if self.split == "train" or "train" not in self.dataset.splits:
            return probes.divide(collect(self.clips()), self.settings.probe.held_out)
        return collect(_limited(self.clips("train"), self.settings.probe.frames, whole=True)), collect(self.clips())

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
        model, settings, fid = with_decoder(self.model), self.settings, None
        limits, samples = settings.drawing, isinstance(model, DetDiff)
        if samples if settings.fid is None else settings.fid:
            reference = self.clips(self.dataset.first("train"))
            try:
                inception = ImageNetFeatures(settings.inception, "inception", model.device)
            except InputError as error:
                raise InputError(f"{error}; or do without FID, with fid=false") from None
            fid = Fid(inception, model, _limited(reference, limits.reference_frames))
        self._sheet(model, out / "reconstruction.png")
        clips = _limited(self.clips(), limits.frames) if samples or fid else self.clips()
        return fidelity(model, clips, range(settings.seed, settings.seed + (limits.seeds if samples else 1)), fid)

    def removal(self, out: Path) -> Metrics:
        model, name = with_decoder(self.model), self.settings.oracle
        oracle = detector_of(place(load(name, diffusion=False), model.device) if name else model)
        removal = Removal(model, oracle, self.settings.seed)
        clips = _limited(self._relabelled(self.clips(), oracle), self.settings.drawing.frames)
        for chunk, scene in scenes(model, clips):
            removal.add(chunk.clips[0], scene, [each.frame.labels for each in chunk.places])
        assert removal.sheet
        removal.sheet.save(out / "removal.png")
        return removal.result() | {"oracle": name or "the model's own frozen detector"}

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


def _limited(clips: Iterable[Clip], frames: int, *, whole: bool = False) -> Iterator[Clip]:
    """The first clips, until they hold this many frames. The last is cut short unless they must be `whole`."""

    def counted(clip: Clip) -> Iterator[Frame]:
        nonlocal frames
        for frame in clip.frames:
            frames -= 1
            yield frame
            if frames <= 0 and not whole:
                return

    for clip in clips:
        yield clip._replace(frames=counted(clip))
        if frames <= 0:
            return
