"""Refuse a batch that cannot fit in memory, by measuring what one sample of it takes."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from configs.memory import memory_limit, require_memory
from representations.models.encoder import Encoder

MOST_PER_PIXEL = 8000  # bytes; more than the published sizes take in training
PROGRAM = 2**30  # bytes for Python and torch themselves


class Meter(TorchFunctionMode):
    """Follows the bytes of the tensors that are made under it and still alive, and calls `check` with each new peak."""

    def __init__(self, existing: Sequence[Tensor], check: Callable[[int], None]) -> None:
        super().__init__()
        self.check, self.peak, self.total = check, 0, 0
        self.known = weakref.WeakSet(each.untyped_storage() for each in existing)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if isinstance(result, Tensor) and (storage := result.untyped_storage()) not in self.known:
            self.known.add(storage)
            weakref.finalize(storage, self._add, -storage.nbytes())
            self._add(storage.nbytes())
            if self.total > self.peak:
                self.peak = self.total
                self.check(self.peak)
        return result

    def _add(self, size: int) -> None:
        self.total += size


def may_not_fit(image_size: tuple[int, int], frames: int) -> bool:
    """False for the usual sizes, which then need not wait for a measurement."""
    return PROGRAM + MOST_PER_PIXEL * frames * image_size[0] * image_size[1] > memory_limit()


def require_room(
    model: Encoder, work: Callable[[Tensor], object], length: int, scale: float, besides: float, what: str, advice: str
) -> None:
    """Raise an `InputError` unless there is memory for `scale` times what `work` takes, and for `besides` bytes.

    Args:
        work: Is given one clip (1, `length`, H, W, 3). A large one is stopped as soon as the answer is no.
    """

    def require(peak: int) -> None:
        require_memory(PROGRAM + besides + scale * peak, what, advice)

    require(0)
    meter = Meter([*model.parameters(), *model.buffers()], lambda peak: require(peak) if peak > PROGRAM else None)
    with torch.random.fork_rng(devices=[]), meter:
        work(torch.zeros(1, length, *model.image_size, 3, dtype=torch.uint8))
    require(meter.peak)
