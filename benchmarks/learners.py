"""Decisions a second on one core, collecting and learning, with identical settings.

All three learners step our batched env with the true box as input, so what differs is the learner alone.
"""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorWrapper
from gymnasium.vector.utils import batch_space

from agents.learners.ppo import PpoLearner
from agents.learners.sb3_env import Sb3Env
from agents.policy.network import Network
from agents.settings import TRAIN, TrainSettings
from agents.training.env_factory import EnvFactory
from benchmarks.measuring import Effort, Figure, cores, rates
from benchmarks.stock import stock_ppo
from envs.batch import action_space
from envs.workers.cluster import ray_session
from perception.plain import Oracle
from perception.runners import runner_of
from representations.training.hardware import choose_precision, keep_freed_memory

CPU = torch.device("cpu")
FLAT = Box(-np.inf, np.inf, (15,), np.float32)  # the sensors, then the box


def learner(effort: Effort) -> Iterator[Figure]:
    torch.set_num_threads(1)
    keep_freed_memory()
    # RLlib gets no workers, but would start an unguarded Ray if it found none.
    with ray_session(workers=1), cores(1):
        for preset in ("thesis", "small"):
            overrides = "vision=oracle", f"preset={preset}", *["num_envs=16"] * effort.rehearsal
            settings = TrainSettings.checked(TRAIN.compose(overrides))
            factory = EnvFactory(settings.env, None, runner_of(Oracle(), CPU))
            with _rllib(settings, factory) as rllib:
                ours, *theirs = rates(effort.seconds, _ours(settings, factory), _stock(settings, factory), rllib)
            measure = (
                f"Learner, {settings.num_envs} envs × {settings.algo.rollout} steps, LSTM {settings.policy.memory}"
            )
            for peer, rate in zip(("Stock RecurrentPPO", "RLlib PPO"), theirs, strict=True):
                yield Figure(measure, ours, "decisions/s", peer, rate, target=2)


def _ours(settings: TrainSettings, factory: EnvFactory) -> Callable[[], int]:
    network, precision = Network.of(Oracle(), settings), choose_precision("auto", CPU)
    ppo = PpoLearner(network, factory(settings.num_envs), settings.algo, lambda: 0, precision)
    return lambda: ppo.update(settings.algo.learning_rate).decisions


def _stock(settings: TrainSettings, factory: EnvFactory) -> Callable[[], int]:
    ppo = stock_ppo(Sb3Env(factory(settings.num_envs), settings.algo.reward_scale), settings)
    ppo.lr_schedule = lambda _: settings.algo.learning_rate

    def update() -> int:
        before = ppo.num_timesteps
        return ppo.learn(1, reset_num_timesteps=False).num_timesteps - before

    return update


class _Flat(VectorWrapper):
    """One vector at about unit scale, which RLlib's own network takes, and no infos, which it would store."""

    def __init__(self, factory: EnvFactory, reward_scale: float, context: Any) -> None:
        super().__init__(replace(factory, autoreset=AutoresetMode.NEXT_STEP)(context["num_envs"]))
        self.single_observation_space, self.observation_space = FLAT, batch_space(FLAT, self.num_envs)
        self._reward_scale = reward_scale

    def reset(self, **kwargs: Any) -> Any:
        return self._joined(self.env.reset(**kwargs)[0]), {}

    def step(self, actions: Any) -> Any:
        observation, rewards, terminated, truncated, _ = self.env.step(np.asarray(actions))
        return self._joined(observation), rewards * self._reward_scale, terminated, truncated, {}

    def _joined(self, observation: Any) -> np.ndarray:
        return np.hstack([np.tanh(observation["sensors"] / 30), observation["box"]])


@contextmanager
def _rllib(settings: TrainSettings, factory: EnvFactory) -> Iterator[Callable[[], int]]:
    from ray.rllib.algorithms.ppo import PPO, PPOConfig
    from ray.tune import register_env

    class Unlogged(PPO):
        def _setup_logdir(self) -> None:
            """It would make a folder under the user's home."""

    logging.getLogger("ray.rllib").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", ".*Overriding environment")  # RLlib registers its own name each time
    algo, policy, batch = settings.algo, settings.policy, settings.algo.rollout * settings.num_envs
    register_env("flat", partial(_Flat, factory, algo.reward_scale))
    network = {"fcnet_hiddens": list(policy.layers), "fcnet_activation": "relu", "vf_share_layers": False}
    memory = {"use_lstm": True, "lstm_cell_size": policy.memory, "max_seq_len": algo.rollout}
    ppo = Unlogged(
        PPOConfig()
        .environment("flat", observation_space=FLAT, action_space=action_space(), disable_env_checking=True)
        .env_runners(
            num_env_runners=0,
            num_envs_per_env_runner=settings.num_envs,
            gym_env_vectorize_mode="vector_entry_point",
            rollout_fragment_length=algo.rollout,
        )
        .rl_module(model_config=network | memory)
        .learners(num_learners=0, num_gpus_per_learner=0)
        .training(
            train_batch_size_per_learner=batch,
            minibatch_size=batch // algo.minibatches,
            num_epochs=algo.epochs,
            lr=algo.learning_rate,
            gamma=algo.gamma,
            lambda_=algo.gae_lambda,
            clip_param=algo.clip,
            use_kl_loss=False,
            vf_loss_coeff=algo.value_weight,
            grad_clip=algo.max_grad_norm,
        )
        .debugging(log_level="ERROR", log_sys_usage=False)
    )
    try:
        yield lambda: ppo.train()["env_runners"]["num_env_steps_sampled"]
    finally:
        ppo.stop()
