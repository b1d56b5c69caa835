import torch

from perception.base import Perception, unbounded


class Counter(Perception):
    """Remembers how many frames of its episode it has seen."""

    def __init__(self):
        super().__init__()
        self.image_size, self.spaces = (8, 8), {"count": unbounded(1)}

    def initial_state(self, count):
        return torch.zeros(count, 1)

    def forward(self, frames, state, reset):
        state = state * ~reset[:, None] + 1
        return {"count": state}, state
