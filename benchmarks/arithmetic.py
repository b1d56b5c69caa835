"""How long the main job's networks would take if two cores did nothing but multiply at their measured peak."""

from collections.abc import Iterator

import torch
from torch.utils.flop_counter import FlopCounterMode

from agents.policy.network import Network
from agents.policy.vision import perception_of
from agents.settings import TRAIN, TrainSettings
from benchmarks.measuring import Effort, Figure, cores, rates
from perception.runners import example_inputs
from representations.training.hardware import choose_precision

SIDE = 1024  # of the matrices whose product gives the peak


def limit(effort: Effort) -> Iterator[Figure]:
    torch.set_num_threads(1)
    precision = choose_precision("auto", torch.device("cpu"))
    with cores(1):
        exact, mixed = rates(effort.seconds / 2, _Product(torch.float32), _Product(precision))
    yield Figure("Peak of one core, float32", exact / 1e9, "GFLOP/s")
    yield Figure("Peak of one core, in the precision of training", mixed / 1e9, "GFLOP/s")

    settings = TrainSettings.checked(TRAIN.compose([]))
    perception = perception_of(settings)
    network = Network.of(perception, settings)
    with FlopCounterMode(display=False) as encoding:
        features, _ = perception(*example_inputs(perception, 1).values())
    with FlopCounterMode(display=False) as acting:
        fused = network.fusion({"sensors": torch.zeros(1, 10), **features})
    with FlopCounterMode(display=False) as correcting:
        fused.sum().backward()
    detector, epochs = encoding.get_total_flops(), settings.algo.epochs
    fusion = (1 + epochs) * acting.get_total_flops() + epochs * correcting.get_total_flops()
    # Each weight is one multiplication and one addition forwards, and two of each backwards.
    weights = sum(each.numel() for head in (network.actor, network.critic) for each in head.parameters())
    memory = 2 * weights * (1 + 3 * epochs)
    for part, count in (("detector, in float32", detector), ("fusion", fusion), ("LSTMs, in float32", memory)):
        yield Figure(f"One decision: the {part}", count / 1e6, "MFLOP")
    seconds = settings.steps * (fusion / mixed + (detector + memory) / exact) / 2
    yield Figure("The main job's networks at the peak of two cores", seconds, "s")


class _Product:
    """In oneDNN's own layout, or float32 would go to MKL, which leaves half of an AMD core idle."""

    def __init__(self, precision: torch.dtype) -> None:
        self._matrix = torch.randn(SIDE, SIDE).to_mkldnn(precision)

    def __call__(self) -> int:
        torch.nn.functional.linear(self._matrix, self._matrix)
        return 2 * SIDE**3
