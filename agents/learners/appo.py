"""Asynchronous PPO, on RLlib. Import it only inside `envs.workers.cluster.ray_session`."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

from gymnasium.vector import AutoresetMode, VectorEnv
from ray.rllib.algorithms.appo import APPOConfig
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.tune import register_env

from agents.learners import Update
from agents.learners.rllib_internals import WatchedAppo
from agents.learners.rllib_module import Loss, Module, Reporting
from agents.policy.network import Network
from agents.settings import TrainSettings
from agents.training.env_factory import EnvFactory
from envs.batch import action_space

ENV = "auvnav"
REPORT_SECONDS = 2  # allowed for each decision of a report, on top of `worker_timeout`

log = logging.getLogger(__name__)
logging.getLogger("ray.rllib").setLevel(logging.ERROR)  # its warnings are notes for its own developers


class AppoLearner:
    def __init__(
        self, network: Network, factory: EnvFactory, settings: TrainSettings, next_seed: Callable[[], int]
    ) -> None:
        self._network, self._settings = network, settings
        workers = min(settings.workers, settings.num_envs)
        # The workers' envs never pause, so evaluation has its own. Building them first also shows up any fault here.
        self._env = factory(settings.num_envs if settings.backend.name == "twin" else 1)
        try:
            self._appo = WatchedAppo(_config(network, factory, settings, self._env, workers, next_seed()))
        except BaseException:
            self._env.close()
            raise
        learners: Any = self._appo.learner_group  # of one, in this process
        self._loss: Loss = next(iter(learners.foreach_learner(lambda learner: learner))).get()
        self._silent = dict.fromkeys(range(1, workers + 1), 0.0)  # seconds, by worker
        self._replaced = 0

    def update(self, learning_rate: float) -> Update:
        appo, began = self._appo, time.monotonic()
        self._loss.optimiser.param_groups[0]["lr"] = learning_rate
        self._loss.decisions, self._loss.episodes, appo.heard_from = 0, [], set()
        result = appo.train()
        self._loss.check()
        self._watch_workers(time.monotonic() - began)
        with self._loss.lock:
            self._network.load_state_dict(self._loss.network.state_dict())
        losses = result.get("learners", {}).get(DEFAULT_MODULE_ID, {})
        scalars = {name: float(losses[name]) for name in ("policy_loss", "vf_loss", "entropy") if name in losses}
        return Update(self._loss.decisions, self._loss.episodes, scalars)

    def _watch_workers(self, seconds: float) -> None:
        """RLlib restarts a dead worker, but waits for a hung one for ever."""
        settings, group = self._settings, self._appo.env_runner_group
        assert group is not None
        for worker in self._silent:
            self._silent[worker] = 0.0 if worker in self._appo.heard_from else self._silent[worker] + seconds
            if self._silent[worker] > settings.worker_timeout + REPORT_SECONDS * settings.algo.rollout:
                log.warning("replacing worker %d, which has been silent for %.0f s", worker, self._silent[worker])
                self._silent[worker], self._replaced = 0.0, self._replaced + 1
                self._appo.restart_worker(worker)
        if max(group.num_remote_worker_restarts(), self._replaced) > settings.worker_restarts:
            raise ChildProcessError(f"a worker died or hung, and all {settings.worker_restarts} restarts are used")

    def evaluation_envs(self, episodes: int) -> AbstractContextManager[VectorEnv]:
        return nullcontext(self._env)

    def state_dict(self) -> dict[str, Any]:
        with self._loss.lock:
            return {"optimiser": deepcopy(self._loss.optimiser.state_dict())}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._loss.optimiser.load_state_dict(state["optimiser"])

    def close(self) -> None:
        self._appo.stop()
        self._env.close()


def _worker_env(factory: EnvFactory, reward_scale: float, context: Any) -> VectorEnv:
    return Reporting(replace(factory, autoreset=AutoresetMode.NEXT_STEP)(context["num_envs"]), reward_scale)


def _config(
    network: Network, factory: EnvFactory, settings: TrainSettings, env: VectorEnv, workers: int, seed: int
) -> APPOConfig:
    algo, envs_each = settings.algo, settings.num_envs // workers
    spaces: Any = env.single_observation_space
    weights = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    # One step longer than a report, for the masked step that carries the final value.
    model = {
        "network": partial(Network, network.spaces, settings.policy, network.layout),
        "weights": weights,
        "max_seq_len": algo.rollout + 1,
    }
    register_env(ENV, partial(_worker_env, factory, algo.reward_scale))
    return (
        APPOConfig()
        .environment(
            ENV,
            observation_space=spaces,
            action_space=action_space(),
            normalize_actions=False,
            disable_env_checking=True,
        )
        .env_runners(
            num_env_runners=workers,
            num_envs_per_env_runner=envs_each,
            num_cpus_per_env_runner=0.01,  # type: ignore[arg-type]
            gym_env_vectorize_mode="vector_entry_point",
            rollout_fragment_length=algo.rollout,
            max_requests_in_flight_per_env_runner=1,
            use_env_runner_state_server=False,  # one more process with torch in it
        )
        .rl_module(rl_module_spec=RLModuleSpec(Module, model_config=model))
        .learners(num_learners=0, num_gpus_per_learner=0)
        .training(
            learner_class=Loss,
            learner_config_dict={"algo": algo},
            train_batch_size_per_learner=max(algo.rollout * envs_each * workers // algo.minibatches, algo.rollout),
            circular_buffer_num_batches=2,
            circular_buffer_iterations_per_batch=algo.epochs,
            target_network_update_freq=1,
            broadcast_interval=1,
            timeout_s_sampler_manager=0.02,
            gamma=algo.gamma,
            clip_param=algo.clip,
            entropy_coeff=algo.entropy_weight,
            vf_loss_coeff=2 * algo.value_weight,  # RLlib halves the squared error
            grad_clip=algo.max_grad_norm,
        )
        .fault_tolerance(delay_between_env_runner_restarts_s=0, env_runner_health_probe_timeout_s=1)
        .reporting(min_time_s_per_iteration=1)
        .debugging(seed=seed % 2**31, log_level="ERROR", log_sys_usage=False)
    )
