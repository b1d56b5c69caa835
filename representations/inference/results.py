"""An output folder for commands that stream: bad input found half-way leaves nothing behind."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from configs.output import claimed
from configs.schema import Settings


@contextmanager
def whole_or_nothing(out: Path | None, name: str, settings: Settings, products: Sequence[str]) -> Iterator[Path]:
    """Claim a folder, and on any failure remove `products`, which `claimed` has checked were not there before."""
    with claimed(out, name, settings, products) as folder:
        try:
            yield folder
        except BaseException:
            for product in (folder / each for each in products):
                shutil.rmtree(product) if product.is_dir() else product.unlink(missing_ok=True)
            raise
