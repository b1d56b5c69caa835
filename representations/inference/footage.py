"""The work of `representations.encode`: footage to latents, an annotated video and draft labels."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from PIL import Image

from configs.output import whole_or_nothing, write_metrics
from representations.datasets.census import census
from representations.datasets.formats.footage import read_footage
from representations.datasets.records import UNSPLIT, Clip
from representations.datasets.video import writing_video
from representations.inference.draft_labels import DraftLabels
from representations.inference.loading import prepare
from representations.inference.pictures import annotated
from representations.inference.settings import EncodeSettings
from representations.inference.stream import observe
from representations.inference.table import Table
from representations.models.encoder import Encoder

LATENTS, VIDEO = "latents.npz", "annotated.mp4"


def encode(settings: EncodeSettings) -> Path:
    model, footage = prepare(settings), read_footage(settings.source)
    products = LATENTS, VIDEO, *("images", "labels", "data.yaml") * settings.labels
    with whole_or_nothing(settings.out, "encode", settings, products) as out:
        with census(footage) as counted:
            counts = _write(model, counted.splits[UNSPLIT].sequences(moving=True), out, settings)
        write_metrics(out, counts)
    print(f"Wrote {counts['objects']} objects from {counts['frames']} frames to {out}")
    if settings.labels:
        print(f"{counts['labelled_frames']} of them are a model-labelled YOLO folder there: correct it before training")
    return out


def _write(model: Encoder, clips: Iterable[Clip], out: Path, settings: EncodeSettings) -> dict[str, int]:
    names, lengths, draft = [], [], DraftLabels(out, settings.label_interval) if settings.labels else None
    with ExitStack() as cleanup:
        table, write = Table(cleanup), None
        for place, objects in observe(model, clips):
            clip, number, frame = place
            if number == 0:
                names.append(clip.name)
                lengths.append(0)
            lengths[-1] += 1
            where = {"clip": len(names) - 1, "frame": number}
            rows = {name: np.full(len(objects.present), value) for name, value in where.items()}
            table.append(rows | {name: part.numpy() for name, part in objects._asdict().items()})
            if draft:
                draft.add(len(names) - 1, place, objects)

            image = Image.fromarray(frame.image)
            if write is None:  # the first frame sets the shape; H.264 needs even sides
                size = (
                    settings.video_width // 2 * 2,
                    max(2, settings.video_width * image.height // image.width // 2 * 2),
                )
                write = cleanup.enter_context(writing_video(out / VIDEO, size, clip.fps or settings.fps))
            write(annotated(image.resize(size), objects, model.classes).tobytes())
        table.save(out / LATENTS, classes=np.array(model.classes), clips=np.array(names), lengths=np.array(lengths))
    drafted = {"labelled_frames": draft.finish(model.classes)} if draft else {}
    return {"frames": sum(lengths), "objects": table.rows, **drafted}
