"""Frames decoded once into a temporary file, from which training draws at random in constant memory."""

import tempfile
from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from configs.schema import InputError
from representations.datasets.files import resized
from representations.datasets.records import Clip, Labels
from representations.models.encoder import Targets


class Batch(NamedTuple):
    clips: Tensor  # (N, T, H, W, 3) RGB in 0..255
    targets: Targets  # of the N * T frames

    def to(self, device: torch.device) -> "Batch":
        return Batch(self.clips.to(device), Targets(*(part.to(device) for part in self.targets)))


def pad(labels: list[Labels]) -> Targets:
    slots = max(1, *(len(each.classes) for each in labels))
    boxes, classes = np.zeros((len(labels), slots, 4), np.float32), np.full((len(labels), slots), -1)
    for at, each in enumerate(labels):
        boxes[at, : len(each.boxes)], classes[at, : len(each.classes)] = each.boxes, each.classes
    return Targets(torch.from_numpy(boxes), torch.from_numpy(classes))


class FrameStore:
    """Filling it reads every file, so a bad one is reported before training starts."""

    ROW = np.dtype([("box", np.float32, 4), ("label", np.int64), ("identity", np.int64)])

    def __init__(self, clips: Iterable[Clip], size: tuple[int, int], class_table: np.ndarray | None) -> None:
        """With no `class_table`, labels are left out."""
        self.size, self.objects = size, 0
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  (it lives as long as the store)
        self._offsets = array("q", [0])
        self.clip_ends = array("q")  # for each frame, the index after the last frame of its clip
        for clip in clips:
            for image, labels in clip.frames:
                labels = labels.only(np.arange(0)) if class_table is None else labels.renumbered(class_table)
                rows = np.empty(len(labels.classes), self.ROW)
                rows["box"], rows["label"], rows["identity"] = labels
                record = memoryview(resized(image, size).tobytes() + rows.tobytes())
                self._offsets.append(self._offsets[-1] + len(record))
                self.objects += len(rows)
                self._write(record)
            self.clip_ends.extend([len(self)] * (len(self) - len(self.clip_ends)))

    def _write(self, record: memoryview) -> None:
        try:
            while record:
                record = record[self._file.write(record) :]
        except OSError as error:
            raise InputError(
                f"cannot keep the decoded frames in {tempfile.gettempdir()}: {error.strerror} after "
                f"{self._offsets[-1] / 2**30:.1f} GiB; set TMPDIR to a larger disk, or use fewer or smaller frames"
            ) from None

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def close(self) -> None:
        self._file.close()

    def batch(self, starts: np.ndarray, length: int) -> Batch:
        """The clips of `length` frames that begin at `starts`."""
        clips = np.empty((len(starts) * length, *self.size, 3), np.uint8)
        labels = []
        for image, index in zip(clips, np.add.outer(starts, np.arange(length)).flat, strict=True):
            self._file.seek(self._offsets[index])
            self._file.readinto(image.data)
            rows = np.frombuffer(self._file.read(self._offsets[index + 1] - self._file.tell()), self.ROW)
            labels.append(Labels(rows["box"], rows["label"], rows["identity"]))
        return Batch(torch.from_numpy(clips).unflatten(0, (-1, length)), pad(labels))


class Windows:
    """Every run of `length` frames that lies within one clip and within a stretch of a store."""

    def __init__(self, store: FrameStore, length: int, stretch: range) -> None:
        self.store, self.length = store, length
        starts = np.arange(stretch.start, stretch.stop)
        self.starts = starts[starts + length <= np.minimum(np.asarray(store.clip_ends)[starts], stretch.stop)]

    def __len__(self) -> int:
        return len(self.starts)

    def draw(self, count: int) -> Batch:
        """Uses torch's global generator, which the training loop seeds at every step."""
        return self.store.batch(self.starts[torch.randint(len(self), (count,)).numpy()], self.length)

    def spread(self, frames: int, batch_size: int) -> Iterator[Batch]:
        """About `frames` frames at most, evenly spaced and the same on every call."""
        count = max(1, min(len(self), frames // self.length))
        starts = self.starts[np.linspace(0, len(self) - 1, count).astype(int)]
        return (self.store.batch(starts[at : at + batch_size], self.length) for at in range(0, count, batch_size))
