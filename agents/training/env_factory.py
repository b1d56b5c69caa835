"""Builds the envs of a run: back end, perception, autoreset and Ray. Workers import it, so it needs no torch."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import IntEnum
from importlib import import_module

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from agents.settings import RunSettings, TrainSettings
from envs.autoreset import Autoreset
from envs.make import build
from envs.observation import Layout
from envs.settings import EnvSettings
from envs.workers.cluster import ray_session
from envs.workers.shards import ShardedEnv
from perception.wrapper import PerceptionRunner, PerceptionWrapper


class Purpose(IntEnum):
    TRAINING = 0
    SELECTION = 1  # of the best model during training
    EVALUATION = 2


def env_seed(seed: int, purpose: Purpose, steps: int = 0) -> int:
    """Env i takes this plus i, so runs with neighbouring seeds would share episodes if it were not scrambled."""
    return int(np.random.SeedSequence([seed, purpose, steps]).generate_state(1, np.uint64)[0] >> 2)


@dataclass(frozen=True)
class EnvFactory:
    """Builds a batch in whichever process calls it."""

    settings: EnvSettings
    image_size: tuple[int, int] | None
    runner: PerceptionRunner | None = None
    autoreset: AutoresetMode = AutoresetMode.SAME_STEP

    def __call__(self, num_envs: int) -> VectorEnv:
        return self.finish(build(self.settings, num_envs, self.image_size))

    @property
    def bare(self) -> "EnvFactory":
        """For the envs that `finish` takes."""
        return EnvFactory(self.settings, self.image_size, autoreset=AutoresetMode.DISABLED)

    def finish(self, env: VectorEnv) -> VectorEnv:
        env = PerceptionWrapper(env, self.runner, Layout.of(self.settings)) if self.runner else env
        return env if self.autoreset == AutoresetMode.DISABLED else Autoreset(env, self.autoreset)


@contextmanager
def open_envs(
    run: RunSettings, factory: EnvFactory, perceive_here: bool = False, preload: Sequence[str] = ()
) -> Iterator[VectorEnv]:
    """The run's envs. With `perceive_here`, workers send frames and this process encodes them.

    Starting Ray is mostly waiting, so the modules in `preload` are imported meanwhile.
    """
    with ExitStack() as stack:
        if run.workers:
            taught = isinstance(run, TrainSettings) and run.teacher
            compile_kernels(factory)
            with ThreadPoolExecutor(1) as background:
                background.map(import_module, preload)
                ray = stack.enter_context(ray_session(min(run.workers, run.num_envs), run.ray_address, taught))
            remote = factory.bare if perceive_here else factory
            env: VectorEnv = ShardedEnv(ray, remote, run.num_envs, run.workers, run.worker_timeout, run.worker_restarts)
            env = factory.finish(env) if perceive_here else env
        else:
            env = factory(run.num_envs)
        stack.callback(env.close)
        yield env


def second_batch(first: VectorEnv, factory: EnvFactory, num_envs: int) -> VectorEnv:
    """More envs like those that `open_envs` gave, in the same processes."""
    if not isinstance(shards := first.unwrapped, ShardedEnv):
        return factory(num_envs)
    return (
        shards.beside(factory, num_envs) if first is shards else factory.finish(shards.beside(factory.bare, num_envs))
    )


def compile_kernels(factory: EnvFactory) -> None:
    """Fill numba's cache, or on a first run every worker would compile the same code at once."""
    if factory.settings.backend.name == "twin":
        env = build(factory.settings, 1, factory.image_size)
        env.reset(seed=0)
        env.step(np.zeros((1, 4)))
