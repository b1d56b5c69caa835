"""A model made ready for a command, and the work of `representations.encode`."""

import shutil
import tempfile
import zipfile
from collections.abc import Generator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO

import imageio_ffmpeg
import numpy as np
from PIL import Image

from configs.output import write_metrics
from representations.checkpoint import load, place
from representations.datasets.census import census
from representations.datasets.formats.footage import read_footage
from representations.datasets.records import UNSPLIT
from representations.encoder import Encoder
from representations.evaluation.pictures import annotated
from representations.evaluation.settings import EncodeSettings, Inference
from representations.hardware import choose_device
from representations.results import whole_or_nothing
from representations.stream import observe

LATENTS, VIDEO = "latents.npz", "annotated.mp4"


def prepare(settings: Inference, *, diffusion: bool = False) -> Encoder:
    """DetDiff's decoder is loaded only with `diffusion`."""
    model = place(load(settings.model, diffusion=diffusion), choose_device(settings.device))
    changes = settings.model_dump(include={"threshold", "slots"}, exclude_none=True)
    model.selection = model.selection.model_copy(update=changes)
    return model


class Table:
    """Arrays that grow on disk, so that a long video takes no more memory than a short one."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup, self.rows = cleanup, 0
        self._columns: dict[str, tuple[IO[bytes], np.ndarray]] = {}

    def append(self, rows: Mapping[str, np.ndarray]) -> None:
        for name, values in rows.items():
            if name not in self._columns:
                self._columns[name] = self._cleanup.enter_context(tempfile.TemporaryFile()), values  # noqa: SIM115
            self._columns[name][0].write(values.tobytes())
        self.rows += len(values)

    def save(self, path: Path, **extras: np.ndarray) -> None:
        np.savez(path, allow_pickle=False, **extras)
        with zipfile.ZipFile(path, "a") as archive:
            for name, (file, sample) in self._columns.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    header = {
                        "descr": sample.dtype.str,
                        "fortran_order": False,
                        "shape": (self.rows, *sample.shape[1:]),
                    }
                    np.lib.format.write_array_header_1_0(member, header)
                    file.seek(0)
                    shutil.copyfileobj(file, member)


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
