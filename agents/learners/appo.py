"""Asynchronous PPO, on RLlib. Import it only inside `envs.cluster.ray_session`."""

import logging
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import ray
from gymnasium.vector import AutoresetMode, VectorEnv
from ray.rllib.algorithms.appo import APPO, APPOConfig
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.rl_module.rl_module import RLModuleSpec

from agents.episodes import Episode
from agents.learners import Update
from agents.learners.rllib_module import Loss, Module, Reporting, Reports
from agents.network import Network
from agents.settings import TrainSettings
from agents.wiring import EnvFactory
from envs.batch import action_space

log = logging.getLogger(__name__)


class AppoLearner:
    def __init__(
        self, network: Network, factory: EnvFactory, settings: TrainSettings, next_seed: Callable[[], int]
    ) -> None:
        self._network, self._settings = network, settings
        workers = min(settings.workers, settings.num_envs)
        # The workers' envs never pause, so evaluation has its own. Building them first also shows up any fault here.
        self._env = factory(settings.num_envs if settings.backend.name == "twin" else 1)
        try:
            self._appo = _Appo(_config(network, factory, settings, self._env, workers, next_seed()))
        except BaseException:
            self._env.close()
            raise
        self._loss: Loss = self._appo.learner_group._learner  # type: ignore[union-attr, assignment]
        self._heard = dict.fromkeys(range(1, workers + 1), time.monotonic())
        self._left = time.monotonic()
        self._replaced = 0

    def update(self, learning_rate: float) -> Update:
        self._loss.optimiser.param_groups[0]["lr"] = learning_rate
        away = time.monotonic() - self._left  # nobody was listening to the workers meanwhile
        result = self._appo.train()
        self._left = now = time.monotonic()
        reports = [each.value for each in result.get("env_runners", {}).get("reports", [])]
        self._heard = {worker: at + away for worker, at in self._heard.items()} | {each[0]: now for each in reports}
        self._watch_workers(result["fault_tolerance"]["num_remote_worker_restarts"])
        with self._loss.lock:
            self._network.load_state_dict(self._loss.module[DEFAULT_MODULE_ID].network.state_dict())
        losses = result.get("learners", {}).get(DEFAULT_MODULE_ID, {})
        scalars = {name: float(losses[name]) for name in ("policy_loss", "vf_loss", "entropy") if name in losses}
        episodes = [Episode(*fields) for each in reports for fields in each[2]]
        return Update(sum(each[1] for each in reports), episodes, scalars)

    def _watch_workers(self, restarts: int) -> None:
        """RLlib restarts a dead worker, but waits for a hung one for ever."""
        settings, now = self._settings, time.monotonic()
        for worker, at in self._heard.items():
            if now - at > settings.worker_timeout:
                log.warning("replacing worker %d, which has been silent for %.0f s", worker, now - at)
                self._heard[worker], self._replaced = now, self._replaced + 1
                ray.kill(self._appo.env_runner_group._worker_manager.actors()[worker], no_restart=False)  # type: ignore[union-attr]
        if max(restarts, self._replaced) > settings.worker_restarts:
            raise ChildProcessError(f"a worker died or hung, and all {settings.worker_restarts} restarts are used")

    def lend_envs(self) -> VectorEnv:
        return self._env

    def state_dict(self) -> dict[str, Any]:
        with self._loss.lock:
            return {"optimiser": deepcopy(self._loss.optimiser.state_dict())}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._loss.optimiser.load_state_dict(state["optimiser"])

    def close(self) -> None:
        self._appo.stop()
        self._env.close()


class _Appo(APPO):
    def _setup_logdir(self) -> None:
        """The run has its own folder; RLlib would make another under the user's home."""


def _worker_env(factory: EnvFactory, reward_scale: float, context: Any) -> VectorEnv:
    return Reporting(replace(factory, autoreset=AutoresetMode.NEXT_STEP)(context["num_envs"]), reward_scale)


def _config(
    network: Network, factory: EnvFactory, settings: TrainSettings, env: VectorEnv, workers: int, seed: int
) -> APPOConfig:
    algo, envs_each = settings.algo, settings.num_envs // workers
    spaces: Any = env.single_observation_space
    weights = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    # One step longer than a report, for the masked step that carries the final value.
    model = {"spaces": dict(spaces), "policy": settings.policy, "weights": weights, "max_seq_len": algo.rollout + 1}
    return (
        APPOConfig()
        .environment(
            partial(_worker_env, factory, algo.reward_scale),
            observation_space=spaces,
            action_space=action_space(),
            normalize_actions=False,
            disable_env_checking=True,
        )
        .env_runners(
            num_env_runners=workers,
            num_envs_per_env_runner=envs_each,
            num_cpus_per_env_runner=0.01,
            gym_env_vectorize_mode="vector_entry_point",
            rollout_fragment_length=algo.rollout,
            max_requests_in_flight_per_env_runner=1,
        )
        .rl_module(rl_module_spec=RLModuleSpec(Module, model_config=model))
        .learners(num_learners=0, num_gpus_per_learner=int(network.log_std.is_cuda))
        .training(
            learner_class=Loss,
            learner_config_dict={"algo": algo},
            train_batch_size_per_learner=max(algo.rollout * envs_each * workers // algo.minibatches, algo.rollout),
            circular_buffer_num_batches=2,
            circular_buffer_iterations_per_batch=algo.epochs,
            target_network_update_freq=0,
            broadcast_interval=1,
            timeout_s_sampler_manager=0.02,
            gamma=algo.gamma,
            clip_param=algo.clip,
            entropy_coeff=algo.entropy_weight,
            vf_loss_coeff=2 * algo.value_weight,  # RLlib halves the squared error
            grad_clip=algo.max_grad_norm,
        )
        .callbacks(Reports)
        .reporting(min_time_s_per_iteration=1)
        .debugging(seed=seed % 2**31, log_level="ERROR", log_sys_usage=False)
    )
