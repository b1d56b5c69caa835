"""From a command's settings to its data."""

from pathlib import Path

from representations.datasets.digits import generate_digits
from representations.datasets.folder import read_folder
from representations.datasets.mnist import RAW
from representations.datasets.records import Dataset
from representations.datasets.settings import DataSettings, MovingDigits, OnDisk, Rendered, ScatteredDigits

DOWNLOADS = Path("data")


def generate(settings: DataSettings) -> Dataset:
    """Frames made on demand. Here `data` is where MNIST is, or is to be put."""
    assert not isinstance(settings.dataset, OnDisk)
    if isinstance(settings.dataset, Rendered):
        # Imported here so that reading a folder does not wait for numba.
        from representations.datasets.robosub import generate_robosub

        return generate_robosub(settings.dataset, settings)
    return generate_digits(settings.dataset, settings.data or DOWNLOADS, settings.seed)


def open_data(settings: DataSettings) -> Dataset:
    """What `data=` holds, unless that is only the MNIST from which a digit set is generated."""
    digits = isinstance(settings.dataset, ScatteredDigits | MovingDigits)
    if settings.data is None or (digits and (settings.data / RAW).is_dir()):
        return generate(settings)
    return read_folder(settings.data)
