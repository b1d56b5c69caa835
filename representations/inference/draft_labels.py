"""A model's boxes on a team's footage as a YOLO folder, to be corrected in a labelling tool."""

from collections.abc import Sequence
from pathlib import Path

from representations.datasets.formats import yolo
from representations.datasets.records import Frame, edges_of, labels_of
from representations.inference.stream import Place
from representations.models.encoder import ObjectLatents

VAL_SHARE = 0.2


class DraftLabels:
    """Keeps every image, and of a video one frame in each `interval` seconds: its neighbours teach little more."""

    def __init__(self, root: Path, interval: float) -> None:
        self._root, self._interval = root, interval
        self._files: list[tuple[Path, Path]] = []

    def add(self, clip_index: int, place: Place, objects: ObjectLatents) -> None:
        clip, number, frame = place
        if number % max(round(self._interval * (clip.fps or 0)), 1) == 0:
            labelled = Frame(frame.image, labels_of(edges_of(objects.where.numpy()), objects.label.numpy()))
            self._files.append(yolo.write_frame(self._root, "train", f"{clip_index:03d}-{number:06d}.jpg", labelled))

    def finish(self, classes: Sequence[str]) -> int:
        """The last frames become the val split: drawn at random, each would have a near twin in the train split."""
        held_out = max(round(VAL_SHARE * len(self._files)), 1) if len(self._files) > 1 else 0
        for pair in self._files[len(self._files) - held_out :]:
            for file in pair:
                (folder := file.parent.with_name("val")).mkdir(exist_ok=True)
                file.rename(folder / file.name)
        yolo.write_description(self._root, classes, ("train", "val") if held_out else ("train",))
        return len(self._files)
