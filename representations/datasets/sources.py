"""From a command's settings to its data."""

from pathlib import Path

from configs.memory import require_memory
from representations.datasets.digits import generate_digits
from representations.datasets.folder import read_folder
from representations.datasets.mnist import RAW
from representations.datasets.records import Dataset
from representations.datasets.settings import DataSettings, Generated, MovingDigits, OnDisk, Rendered, ScatteredDigits

DOWNLOADS = Path("data")
FLIGHTS_AT_ONCE = 4  # the least that the twin renders together


def generate(settings: DataSettings) -> Dataset:
    """Frames made on demand. Here `data` is where MNIST is, or is to be put."""
    assert not isinstance(settings.dataset, OnDisk)
    _require_room(settings.dataset)
    if isinstance(settings.dataset, Rendered):
        # Imported here so that reading a folder does not wait for numba.
        from representations.datasets.rendered import generate_rendered

        return generate_rendered(settings.dataset, settings)
    return generate_digits(settings.dataset, settings.data or DOWNLOADS, settings.seed)


def _require_room(dataset: Generated) -> None:
    """Stills are made a few at a time, but clips and flights whole. The last are still held while more are made."""
    held = dataset.clip_length if isinstance(dataset, MovingDigits) else 1
    if isinstance(dataset, Rendered) and (dataset.flight_share or any(dataset.clips.plain().values())):
        held = FLIGHTS_AT_ONCE * max(dataset.flight_length, dataset.clip_length)
    height, width = dataset.image_size
    what = f"generating {held} frames of {height} x {width} px at once"
    require_memory(2 * held * height * width * 3, what, "lower dataset.image_size or dataset.clip_length")


def open_data(settings: DataSettings) -> Dataset:
    """What `data=` holds, unless that is only the MNIST from which a digit set is generated."""
    digits = isinstance(settings.dataset, ScatteredDigits | MovingDigits)
    if settings.data is None or (digits and (settings.data / RAW).is_dir()):
        return generate(settings)
    return read_folder(settings.data)
