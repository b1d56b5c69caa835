"""Each command's peak memory, estimated so that it can refuse what would not fit before it allocates any of it."""

import math
from typing import NamedTuple

import torch
from torch import nn

from agents.policy.controller import Controller
from agents.policy.fusion import CellMoments, Convolutions, ObjectSet
from agents.policy.network import Network
from agents.settings import EvaluateSettings, RunSettings, TrainSettings
from configs.memory import require_memory
from configs.schema import InputError
from envs.batch import batch_bytes
from perception.base import Perception
from perception.plain import Pixels

# Fitted to measured peaks.
PROCESS_BYTES = 900 * 2**20  # Python with torch and the other libraries
RAY_BYTES = 600 * 2**20  # its own processes, besides the workers
TORCH_BYTES = 300 * 2**20  # more for a worker that imports it
ENCODER_BYTES_PER_PIXEL = 100  # while TinyYOLO encodes a frame; for any other encoder it is a guess
LSTM_VALUES = 20  # that training keeps for each unit of an LSTM, at each step
STEP_BYTES = 60  # of a rollout, besides the features: action, reward, value and so on
TRAINING_COPIES = 8  # of the weights: with gradients, the optimiser's moments, and a checkpoint on its way to disk
MAX_GRAPH_BYTES = 2**31  # protobuf's limit


class Footprint(NamedTuple):
    """In bytes. All but `weights` are for one decision of one env."""

    weights: int = 0
    features: int = 0  # what the perception gives for all cameras, and the sensors' readings
    activations: int = 0  # what the network computes from them
    encoder: int = 0  # what the perception works in
    whole_batch: bool = False  # whether the perception takes all the frames at once even on a CPU

    @classmethod
    def of(cls, perception: Perception, network: Network) -> "Footprint":
        values = 2 * LSTM_VALUES * network.memory_size
        for module in network.fusion.modules():
            if isinstance(module, nn.Linear):
                values += 2 * module.out_features  # before and after its ReLU
            elif isinstance(module, Convolutions):
                values += module.activations
            elif isinstance(module, CellMoments):
                values += 2 * len(module.place) * (module.first.out_features + module.second.out_features)
            elif isinstance(module, ObjectSet):
                values += 5 * module.size * perception.spaces["objects"].shape[0]
        pixels = 0 if isinstance(perception, Pixels) else math.prod(perception.image_size or [0])
        return cls(
            weights=sum(each.nbytes for each in network.parameters()),
            features=sum(space.low.nbytes for space in network.layout.features(perception.spaces).values())
            + 4 * sum(map(len, network.layout.readings.values())),
            activations=4 * values,
            encoder=pixels * ENCODER_BYTES_PER_PIXEL,
            whole_batch=not perception.traceable,
        )

    def encoding(self, num_envs: int, processes: int, device: torch.device) -> int:
        """ONNX Runtime takes large frames one at a time, but checking its graph takes three."""
        return self.encoder * (num_envs if self.whole_batch or device.type != "cpu" else 3 + processes)


def check_training_fits(settings: TrainSettings, perception: Perception, device: torch.device) -> None:
    with torch.device("meta"):  # shapes alone, since the weights may be what is too large
        each = Footprint.of(perception, Network.of(perception, settings))
    algo, envs, size, workers = settings.algo, settings.num_envs, perception.image_size, _local_workers(settings)
    device = torch.device("cpu") if algo.name == "appo" else device
    evaluated = min(envs, max(settings.evaluation.episodes, settings.evaluation.final_episodes))
    simulating = _envs_bytes(settings, size) + batch_bytes(evaluated, size, cameras=len(settings.cameras))
    if algo.name == "appo" or each.whole_batch:
        simulating += workers * (TORCH_BYTES + each.weights)
    at_once = max(math.ceil(envs / algo.minibatches) * algo.rollout, envs)  # in a minibatch, or while acting
    if settings.imitation:
        at_once = max(at_once, min(settings.imitation.sequences, envs) * settings.imitation.sequence_length)
    learning = (
        TRAINING_COPIES * each.weights
        + envs * algo.rollout * (each.features + STEP_BYTES)
        + at_once * (each.features + each.activations)
        + (_replay_bytes(settings, each.features + STEP_BYTES) if settings.imitation else 0)
    )
    what = f"training {each.weights // 4:,} weights with num_envs={envs}{_at(size)}"
    advice = "lower num_envs, algo.rollout, workers, or the size of the frames or of the policy"
    _require(simulating, learning + each.encoding(envs, workers, device), device, what, advice)


def check_evaluation_fits(
    settings: EvaluateSettings, controller: Controller | None, size: tuple[int, int] | None, device: torch.device
) -> None:
    each = Footprint.of(controller.perception, controller.network) if controller else Footprint()
    envs, filmed = settings.num_envs, min(settings.video_episodes, settings.episodes)
    # The video's frames are kept until the end, and any episode may last until its time-out.
    video = filmed * math.ceil(settings.task.max_steps / settings.scene.decision_steps) * 3 * math.prod(size or [0])
    acting = 3 * each.weights + envs * each.activations * 2 // 3 + each.encoding(envs, 1, device)
    what = f"evaluating num_envs={envs}{_at(size)} with video_episodes={filmed}"
    _require(_envs_bytes(settings, size) + video, acting, device, what, "lower one of these")


def check_export_fits(controller: Controller) -> None:
    each = Footprint.of(controller.perception, controller.network)
    weights = sum(value.nbytes for value in controller.state_dict().values())
    what, advice = (
        f"exporting {weights // 4:,} weights{_at(controller.image_size)}",
        "train with smaller frames or layers",
    )
    if weights >= MAX_GRAPH_BYTES:
        raise InputError(f"{what} would pass the 2 GiB that an ONNX file can hold; {advice}")
    # The graph exists in several forms at once, and torch and ONNX Runtime each run it on three frames.
    encoding = 4 * each.encoder * len(controller.layout.cameras)
    require_memory(PROCESS_BYTES + 5 * weights + 8 * each.activations + encoding, what, advice)


def _replay_bytes(settings: TrainSettings, decision_bytes: int) -> int:
    """It holds two rollouts at least, and never more than are flown."""
    assert settings.imitation
    rollout = settings.num_envs * settings.algo.rollout * decision_bytes
    return rollout + max(
        rollout, min(int(settings.imitation.replay_megabytes * 2**20), settings.steps * decision_bytes)
    )


def _local_workers(settings: RunSettings) -> int:
    return 0 if settings.ray_address else min(settings.workers, settings.num_envs)


def _envs_bytes(settings: RunSettings, size: tuple[int, int] | None) -> int:
    workers = _local_workers(settings)
    return batch_bytes(settings.num_envs, size, workers, len(settings.cameras)) + RAY_BYTES * bool(workers)


def _require(in_envs: int, on_device: int, device: torch.device, what: str, advice: str) -> None:
    require_memory(PROCESS_BYTES + in_envs + on_device * (device.type == "cpu"), what, advice)
    if device.type == "cuda" and on_device > (limit := torch.cuda.get_device_properties(device).total_memory):
        raise InputError(
            f"{what} would take about {on_device / 2**30:,.1f} GiB of the GPU's {limit / 2**30:.0f}; {advice}"
        )


def _at(size: tuple[int, int] | None) -> str:
    return f" at {size[0]} × {size[1]} px" if size else ""
