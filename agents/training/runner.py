"""Setting a training run up: check everything that can be checked, and only then start workers."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from agents.learners import Learner
from agents.learners.imitation import Imitation
from agents.learners.ppo import PpoLearner
from agents.learners.taught import TaughtLearner
from agents.model_file import BEST, Model
from agents.policy.controller import Controller
from agents.policy.footprint import check_training_fits
from agents.policy.network import Network
from agents.policy.vision import perception_of
from agents.settings import TrainSettings
from agents.training.env_factory import EnvFactory, Purpose, compile_kernels, env_seed, open_envs, second_batch
from agents.training.history import WithHistory
from agents.training.loop import TrainingLoop
from configs.compose import RootConfig
from configs.output import CURVE, LAST, claimed, reopened
from envs.batch import check_shape
from envs.make import check_backend
from envs.workers.cluster import ray_session
from perception.runners import runner_of
from representations.training.hardware import choose_device, choose_precision, keep_freed_memory

CPU = torch.device("cpu")


def train(
    settings: TrainSettings, root_config: RootConfig, resumed: Model | None = None
) -> tuple[Path, dict[str, Any]]:
    """Run to `settings.steps`, and return the run's folder and the best model's metrics."""
    keep_freed_memory()
    device = choose_device(settings.device)
    torch.manual_seed(env_seed(settings.seed, Purpose.TRAINING, resumed.steps if resumed else 0))
    perception = resumed.controller.perception if resumed else perception_of(settings, root_config)
    check_backend(settings, settings.num_envs, perception.reads_true_box)
    check_training_fits(settings, perception, device)
    check_shape(settings.num_envs, perception.image_size, len(settings.cameras))
    if resumed:
        start = replace(resumed, settings=settings)
    else:
        start = Model(settings, Controller(perception, Network.of(perception, settings)), steps=0)
    start.controller.network.to(device)
    if settings.resume:
        output = reopened(settings.resume, settings)
    else:
        output = claimed(settings.out, settings.vision.name, settings, (BEST, LAST, CURVE))
    with output as folder:
        loop = TrainingLoop(start, folder)
        with _learner(loop, device) as learner:
            return folder, loop.run(learner)


@contextmanager
def _learner(loop: TrainingLoop, device: torch.device) -> Iterator[Learner]:
    settings, perception = loop.settings, loop.controller.perception
    if settings.algo.name == "appo":
        factory = EnvFactory(settings.env, perception.image_size, runner_of(perception, CPU))
        # Ray's core otherwise prints an error about how RLlib passes each worker its settings, which is harmless.
        os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
        with ray_session(settings.workers, settings.ray_address):
            from agents.learners.appo import AppoLearner

            compile_kernels(factory)
            with closing(AppoLearner(loop.controller.network, factory, settings, loop.training_seed)) as learner:
                yield learner
        return
    placement = settings.perception.placement
    here = placement == "driver" or (placement == "auto" and device != CPU)
    if here or not settings.workers:
        runner = runner_of(perception, device, torch.get_num_threads())
    else:
        runner = runner_of(perception, CPU)
    factory = EnvFactory(settings.env, perception.image_size, runner)
    precision = choose_precision(settings.precision, device)
    network, seed, flown = loop.controller.network, loop.training_seed, factory
    if settings.imitation:  # a student learns what being done looks like by flying on
        flown = replace(factory, settings=settings.env.coasting(settings.imitation.coast))
    with open_envs(settings, flown, here, preload=["torch._dynamo"]) as env:  # which any optimiser imports
        # A second set of Unity players would double their memory, and the editor is a single one.
        second = partial(second_batch, env, factory) if settings.backend.name == "twin" else None
        if settings.teacher:
            taught = WithHistory(env)
            ppo = PpoLearner(network, taught, settings.algo, seed, precision, second)
            yield TaughtLearner(network, Imitation(network, taught, settings, seed, precision), ppo, settings)
        else:
            yield PpoLearner(network, env, settings.algo, seed, precision, second)
