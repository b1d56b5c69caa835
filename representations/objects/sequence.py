"""RDIR's sequence encoder (figure 4.2) and second Mixer: a GRU over every cell, between convolutions."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from representations.models.architecture import ObjectNetwork, SequenceNetwork
from representations.models.layers import Pyramid, conv_block
from representations.objects.mixer import build_mixer


class Recurrence(nn.ModuleList):
    """Stacked GRU cells that run over each grid cell on its own, in one direction."""

    def __init__(self, width: int, cells: int) -> None:
        super().__init__(nn.GRUCell(width, width) for _ in range(cells))
        self.rows = (-1, width)

    def forward(self, steps: Sequence[Tensor], state: Tensor, keep: Sequence[Tensor]) -> tuple[list[Tensor], Tensor]:
        """Steps are (N, cells * width), `state` is (N, layers * cells * width), and `keep` (N, 1) is 0 to forget."""
        size = int(steps[0].shape[1])
        hidden = list(state.split(size, 1))
        outputs = []
        for step, kept in zip(steps, keep, strict=True):
            for layer, cell in enumerate(self):
                memory = (hidden[layer] * kept).to(step.dtype)
                step = hidden[layer] = cell(step.reshape(self.rows), memory.reshape(self.rows)).reshape(-1, size)
            outputs.append(step)
        return outputs, torch.cat(hidden, 1).float()


class SequenceEncoder(nn.Module):
    """Adds what it remembers to its input through gains that start at zero.

    So a new RDIR starts out as exactly the single-frame model that it extends.
    """

    def __init__(self, network: ObjectNetwork, sequence: SequenceNetwork, shapes: Sequence[tuple[int, int, int]]):
        super().__init__()
        self.shapes = list(shapes)
        self.state_sizes = [sequence.cells * channels * rows * columns for channels, rows, columns in shapes]
        widths = [channels for channels, _, _ in shapes]

        def convs(width: int) -> nn.Sequential:
            blocks = (conv_block(width, width, sequence.kernel, leaky=True) for _ in range(sequence.conv_layers))
            return nn.Sequential(*blocks)

        # Maps of one width share a GRU. With no Mixer the widths differ, and each map has its own.
        own = widths if network.mixer == "no-mixer" else widths[:1]
        self.before = nn.ModuleList(map(convs, widths))
        self.forwards = nn.ModuleList(Recurrence(width, sequence.cells) for width in own)
        self.backwards = nn.ModuleList(Recurrence(width, sequence.cells) for width in own if sequence.rnn == "bigru")
        self.after = nn.ModuleList(map(convs, widths))
        self.mixer, _ = build_mixer(network, widths)
        self.gains = nn.ParameterList(torch.zeros(width) for width in widths)

    def forward(self, pyramid: Pyramid, state: Tensor, reset: Tensor) -> tuple[Pyramid, Tensor]:
        """Maps hold N * T frames, clip by clip; `reset` is (N, T)."""
        keep = list((~reset).float().split(1, 1))
        maps, states = [], []
        for at, (level, memory) in enumerate(zip(pyramid, state.split(self.state_sizes, 1), strict=True)):
            channels, rows, columns = self.shapes[at]
            cells = self.before[at](level).permute(0, 2, 3, 1).reshape(-1, len(keep), rows * columns * channels)
            steps, gru = cells.unbind(1), at % len(self.forwards)
            outputs, memory = self.forwards[gru](steps, memory, keep)
            if self.backwards:
                # Going backwards, memory is cut before the last frame of an episode.
                future, _ = self.backwards[gru](steps[::-1], torch.zeros_like(memory), [keep[0], *keep[:0:-1]])
                outputs = [past + coming for past, coming in zip(outputs, future[::-1], strict=True)]
            grid = torch.stack(outputs, 1).reshape(-1, rows, columns, channels).permute(0, 3, 1, 2)
            maps.append(self.after[at](grid))
            states.append(memory)
        terms = zip(pyramid, self.gains, self.mixer(maps), strict=True)
        return [level + gain.to(new.dtype)[:, None, None] * new for level, gain, new in terms], torch.cat(states, 1)
