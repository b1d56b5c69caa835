"""Write a generated data set, whole or not at all."""

from pathlib import Path

from tqdm import tqdm

from configs.output import whole_or_nothing, write_metrics
from configs.schema import InputError
from representations.datasets.census import census
from representations.datasets.folder import CLIPS
from representations.datasets.formats import mot, yolo
from representations.datasets.settings import DataSettings
from representations.datasets.sources import generate


def write_dataset(settings: DataSettings) -> Path:
    dataset, counts = generate(settings), {}
    if not dataset.splits:
        raise InputError("every split is empty; raise dataset.train, dataset.val or dataset.test")
    products = "images", "labels", CLIPS, "data.yaml"
    with (
        whole_or_nothing(settings.out, settings.dataset.name, settings, products) as out,
        census(dataset, "Made") as dataset,
    ):
        for name, split in dataset.splits.items():
            if split.stills:
                counts[f"{name}_images"] = yolo.write_frames(out, name, tqdm(split.stills(), name, unit=" images"))
            if split.clips:
                for count, clip in enumerate(tqdm(split.clips(), name, unit=" clips"), 1):
                    mot.write_sequence(out / CLIPS / name / clip.name, clip, dataset.classes)
                    counts[f"{name}_clips"] = count
        if with_stills := [name for name, split in dataset.splits.items() if split.stills]:
            yolo.write_description(out, dataset.classes, with_stills)
        write_metrics(out, counts)
    print(f"Wrote {out}")
    return out
