"""The arrays of an .npz file, written a few rows at a time."""

import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np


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
                    header = np.lib.format.header_data_from_array_1_0(sample[:0])
                    header["shape"] = self.rows, *sample.shape[1:]
                    np.lib.format.write_array_header_1_0(member, header)
                    file.seek(0)
                    shutil.copyfileobj(file, member)
