"""What every model in this package can do: turn frames into objects, one frame at a time or a clip at once."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn

from configs.schema import InputError
from representations.models.architecture import Selection


class ObjectLatents(NamedTuple):
    """The objects in a batch of frames, most confident first, padded with zeros to K slots."""

    where: Tensor  # (N, K, 4) centre x, centre y, width, height, as fractions of the image
    present: Tensor  # (N, K) confidence; 0 marks an empty slot
    what: Tensor  # (N, K, D) appearance; a bare detector gives its class scores
    depth: Tensor  # (N, K) larger is nearer; 0 from a bare detector
    label: Tensor  # (N, K) int64 index into the model's classes; -1 in an empty slot

    def blanked(self) -> "ObjectLatents":
        """The same objects, with nothing left in the empty slots."""
        filled = self.present > 0
        where, what = self.where * filled[..., None], self.what * filled[..., None]
        return ObjectLatents(where, self.present, what, self.depth * filled, torch.where(filled, self.label, -1))

    def of_frame(self, index: int) -> "ObjectLatents":
        """One frame's objects on the CPU, without the batch axis or the empty slots."""
        filled = self.present[index] > 0
        return ObjectLatents(*(part[index][filled].cpu() for part in self))


class Targets(NamedTuple):
    """The true objects in a batch of frames, padded to M slots."""

    boxes: Tensor  # (N, M, 4)
    classes: Tensor  # (N, M) int64; -1 marks an empty slot


class Encoder(nn.Module, ABC):
    """A detector, or an object model over one. Recurrent state is an argument and a result, never hidden."""

    kind: str  # the name that `model=` gives it
    classes: tuple[str, ...]
    image_size: tuple[int, int]  # height, width
    selection: Selection
    what_size: int
    state_size = 0
    clip_length = 1  # frames in a training sample
    bidirectional = False

    @abstractmethod
    def encode_clips(self, clips: Tensor, state: Tensor, reset: Tensor) -> tuple[ObjectLatents, Tensor]:
        """The objects in N * T frames, clip by clip, and the state after them.

        Args:
            clips: (N, T, H, W, 3) RGB in 0..255, of `image_size`.
            state: (N, state_size)
            reset: (N, T) bool, true where a frame starts an episode and so must see no earlier one.
        """

    @abstractmethod
    def losses(self, clips: Tensor, targets: Targets) -> dict[str, Tensor]:
        """The named terms of the training loss, each already weighted. `targets` covers the N * T frames."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def initial_state(self, count: int) -> Tensor:
        return torch.zeros(count, self.state_size, device=self.device)

    def fresh(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        """The `state` and `reset` for clips with no past and no cuts."""
        return self.initial_state(len(clips)), torch.zeros(clips.shape[:2], dtype=torch.bool, device=clips.device)

    def encode(self, frames: Tensor, state: Tensor, reset: Tensor) -> tuple[ObjectLatents, Tensor]:
        """One online step over frames (N, H, W, 3), with `reset` (N,) bool."""
        if self.bidirectional:
            raise InputError("a bidirectional RDIR reads future frames, so it cannot run online; train it with rnn=gru")
        return self.encode_clips(frames[:, None], state, reset[:, None])


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Run `module` with no gradients and no change to its batch-norm statistics, then restore its modes."""
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for part, training in modes:
            part.training = training
