"""The work of `representations.encode`: footage to latents and an annotated video."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from PIL import Image

from configs.output import whole_or_nothing, write_metrics
from representations.datasets.census import census
from representations.datasets.formats.footage import read_footage
from representations.datasets.records import UNSPLIT
from representations.inference.loading import prepare
from representations.inference.pictures import annotated
from representations.inference.settings import EncodeSettings
from representations.inference.stream import observe
from representations.inference.table import Table

LATENTS, VIDEO = "latents.npz", "annotated.mp4"


def _video_writer(path: Path, size: tuple[int, int], fps: float) -> Generator[None, bytes | None, None]:
    writer = imageio_ffmpeg.write_frames(
        str(path.absolute()), size, fps=fps, codec="libx264", macro_block_size=2, output_params=["-preset", "veryfast"]
    )
    writer.send(None)
    return writer


def encode(settings: EncodeSettings) -> Path:
    model, footage = prepare(settings), read_footage(settings.source)
    names, lengths = [], []
    with whole_or_nothing(settings.out, "encode", settings, (LATENTS, VIDEO)) as out, ExitStack() as cleanup:
        table, video = Table(cleanup), None
        clips = cleanup.enter_context(census(footage)).splits[UNSPLIT].sequences(moving=True)
        for (clip, number, frame), objects in observe(model, clips):
            if number == 0:
                names.append(clip.name)
                lengths.append(0)
            lengths[-1] += 1
            where = {"clip": len(names) - 1, "frame": number}
            rows = {name: np.full(len(objects.present), value) for name, value in where.items()}
            table.append(rows | {name: part.numpy() for name, part in objects._asdict().items()})

            image = Image.fromarray(frame.image)
            if video is None:  # the first frame sets the shape; H.264 needs even sides
                size = (
                    settings.video_width // 2 * 2,
                    max(2, settings.video_width * image.height // image.width // 2 * 2),
                )
                video = cleanup.enter_context(closing(_video_writer(out / VIDEO, size, clip.fps or settings.fps)))
            video.send(annotated(image.resize(size), objects, model.classes).tobytes())
        table.save(out / LATENTS, classes=np.array(model.classes), clips=np.array(names), lengths=np.array(lengths))
        write_metrics(out, {"frames": sum(lengths), "objects": table.rows})
    print(f"Wrote {table.rows} objects from {sum(lengths)} frames to {out}")
    return out
