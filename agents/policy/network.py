"""The one network that every learner trains: fusion, then an LSTM and a linear head each for actor and critic."""

import math
import warnings
from collections.abc import Mapping
from typing import NamedTuple, Self

import torch
from gymnasium.spaces import Box
from torch import Tensor, nn
from torch.nn import functional

from agents.policy.done import DONE
from agents.policy.fusion import Fused, Fusion
from agents.settings import Policy, TrainSettings
from envs.batch import ACTIONS
from envs.observation import Layout
from envs.teacher import ESTIMATES
from perception.base import Perception
from sim.sensors.fields import Field, Fields
from sim.sensors.inertial import INERTIAL

# What a taught network reads of its own past: its last action, from which it can tell its drag and the current, and how
# far it has sunk since the reset, since an LSTM's memory of a depth drifts.
HISTORY = "history"
HISTORY_FIELDS = Fields(
    (
        *(Field(name, "share of full", -1, 1, scale=0.3) for name in ACTIONS),
        Field("sunk", "m", -1000, 1000, 0.2, clip=3),
    )
)
NOT_DONE = -4.0  # the logit that an untrained network gives
SHUT = -1e4  # a gate's input at which its sigmoid is 0

# `Head.unroll` widens one matrix, so cuDNN copies a few small weights in each call.
warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk")


class Memory(NamedTuple):
    hidden: Tensor  # (1, N, size)
    cell: Tensor  # (1, N, size)


class Sequences(NamedTuple):
    """T steps of N envs, with one gap before each new episode. A sequence for each episode would be half padding."""

    inputs: Tensor  # (T + gaps, N, D + 1) the features, then 1 in a gap
    slots: Tensor  # (N × T,) each step's row in `inputs.flatten(0, 1)`
    fresh: Tensor  # (N,) where the first step starts an episode, which needs no gap

    @classmethod
    def of(cls, features: Tensor, starts: Tensor) -> "Sequences":
        """`features` is (N × T, D), env by env, and `starts` (N, T) is true where an episode begins."""
        envs, steps = (torch.arange(count, device=starts.device) for count in starts.shape)
        times = steps + starts.cumsum(1) - starts[:, :1].long()
        slots = (times * len(envs) + envs[:, None]).flatten()
        inputs = features.new_zeros((int(times.max()) + 1) * len(envs), features.shape[1] + 1)
        inputs[:, -1] = 1
        inputs.index_copy_(0, slots, functional.pad(features, (0, 1)))
        return cls(inputs.unflatten(0, (-1, len(envs))), slots, starts[:, 0])


class Head(nn.Module):
    """An LSTM and a linear layer."""

    def __init__(self, inputs: int, memory: int, outputs: int, gain: float) -> None:
        super().__init__()
        self.lstm, self.linear = nn.LSTM(inputs, memory), nn.Linear(memory, outputs)
        _initialise(self.linear, gain)

    def forward(self, features: Tensor, memory: Memory, starts: Tensor) -> tuple[Tensor, Memory]:
        """One step: `features` is (N, D), and `starts` (N,) is true where an episode begins."""
        hidden, cell = (part.masked_fill(starts[None, :, None], 0) for part in memory)
        outputs, memory = self.run(features[None], Memory(hidden, cell))
        return outputs[0], memory

    def run(self, features: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        """Sequences (T, N, D) in which no episode starts."""
        outputs, after = self.lstm(features, memory)
        return self.linear(outputs), Memory(*after)

    def unroll(self, sequences: Sequences, memory: Memory) -> Tensor:
        """Outputs (N × T, outputs), env by env."""
        return self.linear(self.recall(sequences, memory))

    def recall(self, sequences: Sequences, memory: Memory) -> Tensor:
        """The LSTM's own outputs (N × T, size), env by env, from one call of it."""
        inputs, recurrent, *biases = self.lstm.parameters()
        # A gap's mark shuts the input and forget gates, which leaves the cell and the output at exactly 0.
        shut = inputs.new_tensor([SHUT, SHUT, 0, 0]).repeat_interleave(self.lstm.hidden_size)
        weights = [torch.cat([inputs, shut[:, None]], 1), recurrent, *biases]
        first = [part.masked_fill(sequences.fresh[None, :, None], 0) for part in memory]
        outputs, *_ = torch.lstm(sequences.inputs, first, weights, True, 1, 0.0, True, False, False)
        return outputs.flatten(0, 1).index_select(0, sequences.slots)


class Network(nn.Module):
    """`spaces` are the features of one camera, and `layout` has the cameras and sensors that it reads."""

    def __init__(self, spaces: Mapping[str, Box], settings: Policy, layout: Layout) -> None:
        super().__init__()
        self.spaces, self.layout = spaces, layout
        self.memory_size = settings.memory
        readings = {**layout.readings, **({HISTORY: HISTORY_FIELDS} if settings.estimates else {})}
        self.fusion = Fusion(spaces, settings, layout._replace(readings=readings))
        for name, module in self.fusion.named_modules():
            if isinstance(module, nn.Linear | nn.Conv2d) and not name.startswith("pooling"):  # its sums would be large
                _initialise(module, math.sqrt(2))
        self.actor = Head(self.fusion.size, settings.memory, len(ACTIONS), gain=0.01)
        self.critic = Head(self.fusion.size, settings.memory, 1, gain=1.0)
        self.log_std = nn.Parameter(torch.full((len(ACTIONS),), settings.log_std))
        # From the actor's memory: the logit of the task being done, and the rest of what a teacher knows.
        self.estimator = nn.Linear(settings.memory, 1 + ESTIMATES) if settings.estimates else None
        if self.estimator:
            nn.init.constant_(self.estimator.bias[:1], NOT_DONE)

    @classmethod
    def of(cls, perception: Perception, settings: TrainSettings) -> Self:
        return cls(perception.spaces, settings.policy, Layout.of(settings).seen_at(perception.image_size))

    def initial_state(self, count: int) -> Tensor:
        """The actor's memory; and if it was taught, its last action, its first depth, and the probability of `done`."""
        return self.log_std.new_zeros(count, 2 * self.memory_size + (len(ACTIONS) + 2) * bool(self.estimator))

    def act(self, observation: Mapping[str, Tensor], state: Tensor, reset: Tensor) -> tuple[Tensor, Tensor]:
        """The likeliest actions (N, 4), and the next state. Once it holds the task done, they are 0 until a reset."""
        size = self.memory_size
        memory = Memory(state[None, :, :size].contiguous(), state[None, :, size : 2 * size].contiguous())
        if not self.estimator:
            means, memory = self.actor(self.fusion(observation), memory, reset)
            return means.clamp(-1, 1), torch.cat(memory, 2)[0]
        last, first_depth, was_done = state[:, 2 * size :].masked_fill(reset[:, None], 0).split([len(ACTIONS), 1, 1], 1)
        # Counted from 1 m above the surface, so that a state of zeros has none: the first readings may not be sound.
        depth = INERTIAL.read(observation["sensors"], "depth")[:, None].clamp(min=0) + 1
        first_depth = torch.where(first_depth > 0, first_depth, depth)
        history = torch.cat([last, depth - first_depth], 1)
        means, memory = self.actor(self.fusion({**observation, HISTORY: history}), memory, reset)
        done = torch.where(was_done < DONE, self.estimator(memory.hidden[0])[:, :1].sigmoid(), was_done)
        actions = torch.where(done < DONE, means.clamp(-1, 1), 0.0)
        return actions, torch.cat([torch.cat(memory, 2)[0], actions, first_depth, done], 1)

    def prepare(self, observation: Mapping[str, Tensor], precision: torch.dtype) -> dict[str, Tensor]:
        """For training: the fusion's inputs, with the vectors that its layers read as they are already rounded."""
        return {
            name: part.to(precision) if part.ndim == 2 else part
            for name, part in self.fusion.prepare(observation).items()
        }

    def fuse(self, prepared: Mapping[str, Tensor], precision: torch.dtype) -> Fused:
        """Only these layers are rounded. In bfloat16, an LSTM's cell could not gather small changes."""
        with torch.autocast(self.log_std.device.type, torch.bfloat16, enabled=precision == torch.bfloat16):
            fused = self.fusion.fuse(prepared)
        return fused._replace(features=fused.features.float())

    def is_finite(self) -> bool:
        return all(parameter.isfinite().all() for parameter in self.parameters())


def _initialise(layer: nn.Linear | nn.Conv2d, gain: float) -> None:
    nn.init.orthogonal_(layer.weight, gain)
    assert layer.bias is not None
    nn.init.zeros_(layer.bias)
