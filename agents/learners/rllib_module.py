"""What RLlib runs: our network as an `RLModule`, our envs as it expects them, and its APPO loss with one repair."""

import threading
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import torch
from gymnasium.vector import VectorEnv, VectorWrapper
from ray.rllib.algorithms.appo.torch.appo_torch_learner import APPOTorchLearner
from ray.rllib.core.columns import Columns
from ray.rllib.core.distribution.torch.torch_distribution import TorchDiagGaussian
from ray.rllib.core.learner.utils import make_target_network
from ray.rllib.core.rl_module.apis import TARGET_NETWORK_ACTION_DIST_INPUTS, TargetNetworkAPI, ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor

from agents.evaluation.episodes import Episode, EpisodeStatistics
from agents.learners.optimiser import optimiser_of
from agents.learners.rllib_internals import catch_thread_errors
from agents.policy.network import Memory, Network
from agents.training.env_factory import Purpose, env_seed
from envs.batch import Arrays, Step

Batch = dict[str, Any]


class Module(TorchRLModule, ValueFunctionAPI, TargetNetworkAPI):
    """Batches are (sequences, steps, ...), and no sequence crosses the start of an episode."""

    def setup(self) -> None:
        config: Any = self.model_config
        self.network: Network = config["network"]()
        self.network.load_state_dict({name: torch.tensor(value) for name, value in config["weights"].items()})
        self.action_dist_cls = TorchDiagGaussian

    def get_initial_state(self) -> dict[str, np.ndarray]:
        return {"memory": np.zeros((4, self.network.memory_size), np.float32)}  # the actor's two rows, the critic's

    def _forward(self, batch: Batch, **kwargs: Any) -> Batch:
        features, memory = _inputs(self.network, batch)
        policy, actor = _policy(self.network, features, memory)
        values, critic = self.network.critic.run(features, Memory(*memory[2:]))
        after = torch.cat([*actor, *critic]).transpose(0, 1)
        return {
            Columns.ACTION_DIST_INPUTS: policy,
            Columns.STATE_OUT: {"memory": after},
            Columns.VF_PREDS: values[..., 0].T,
        }

    def _forward_train(self, batch: Batch, **kwargs: Any) -> Batch:
        outputs = self._forward(batch)
        return {**outputs, Columns.EMBEDDINGS: outputs[Columns.VF_PREDS]}

    def compute_values(self, batch: Batch, embeddings: Tensor | None = None) -> Tensor:
        return self._forward(batch)[Columns.VF_PREDS] if embeddings is None else embeddings

    def make_target_networks(self) -> None:
        self.target = make_target_network(self.network)

    def get_target_network_pairs(self) -> list[tuple[Any, Any]]:
        return [(self.network, self.target)]

    def forward_target(self, batch: Batch) -> Batch:
        target: Any = self.target
        return {TARGET_NETWORK_ACTION_DIST_INPUTS: _policy(target, *_inputs(target, batch))[0]}


def _inputs(network: Network, batch: Batch) -> tuple[Tensor, Tensor]:
    """Features (steps, sequences, D) and memory (4, 1, sequences, size)."""
    observation: Mapping[str, Tensor] = batch[Columns.OBS]
    features = network.fusion({name: value.flatten(0, 1) for name, value in observation.items()})
    memory = batch[Columns.STATE_IN]["memory"].transpose(0, 1)[:, None].contiguous()
    return features.unflatten(0, observation["sensors"].shape[:2]).transpose(0, 1), memory


def _policy(network: Network, features: Tensor, memory: Tensor) -> tuple[Tensor, Memory]:
    means, after = network.actor.run(features, Memory(*memory[:2]))
    return torch.cat([means, network.log_std.expand_as(means)], -1).transpose(0, 1), after


class Loss(APPOTorchLearner):
    """It runs on a thread of its own, so others read its weights and optimiser under `lock`."""

    # What has arrived from the workers since the caller last cleared these.
    decisions: int
    episodes: list[Episode]

    def build(self) -> None:
        self.lock = threading.Lock()
        self._failures: list[Exception] = []
        super().build()
        catch_thread_errors(self, self._failures.append)

    def check(self) -> None:
        if self._failures:
            raise self._failures[0]

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        self.network = network = cast(Module, self.module[module_id]).network
        self.optimiser = optimiser_of(network, config.learner_config_dict["algo"])
        self.register_optimizer(module_id=module_id, optimizer=self.optimiser, params=list(network.parameters()))

    def update(self, training_data: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        training_data.solve_refs()
        pieces = training_data.episodes
        self.decisions += sum(map(len, pieces))
        self.episodes += [piece.get_infos(-1)["totals"] for piece in pieces if piece.is_done]
        return super().update(training_data, **kwargs) if pieces else {}

    def apply_gradients(self, gradients_dict: Any) -> None:
        if not all(each is None or each.isfinite().all() for each in gradients_dict.values()):
            raise FloatingPointError  # RLlib would zero them and go on
        with self.lock:
            super().apply_gradients(gradients_dict)

    def compute_loss_for_module(self, *, module_id: str, config: Any, batch: Batch, fwd_out: Batch) -> Any:
        batch = {**batch, Columns.REWARDS: bootstrapped(batch, fwd_out[Columns.VF_PREDS])}
        return super().compute_loss_for_module(module_id=module_id, config=config, batch=batch, fwd_out=fwd_out)


def bootstrapped(batch: Batch, values: Tensor) -> Tensor:
    """The rewards, with each masked step given its own value.

    RLlib adds a masked step after a cut or a time-out to carry the final value, but gives it no reward and no future.
    V-trace then passes that step's error back, which cancels the bootstrap. With this reward it has no error.
    """
    return torch.where(batch[Columns.LOSS_MASK].bool(), batch[Columns.REWARDS], values.detach())


class Reporting(VectorWrapper):
    """Over a next-step env: scales rewards, and cuts the infos, which RLlib stores, down to each episode's totals."""

    def __init__(self, env: VectorEnv, reward_scale: float) -> None:
        super().__init__(env)
        self._reward_scale = reward_scale

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, Arrays]:
        # RLlib's workers get consecutive seeds, and so do a batch's envs: unscrambled, they would share episodes.
        seed = None if seed is None else env_seed(seed, Purpose.TRAINING)
        self._statistics, self._stepping = EpisodeStatistics(self.env), np.ones(self.num_envs, bool)
        return self.env.reset(seed=seed, options=options)[0], {}

    def step(self, actions: Any) -> Step:  # type: ignore[override]
        step = observation, rewards, terminated, truncated, _ = self.env.step(np.asarray(actions))
        totals, ended = np.full(self.num_envs, None, object), terminated | truncated
        for episode in self._statistics.add(step, self._stepping):
            totals[episode.env] = episode
        self._stepping = ~ended
        return observation, rewards * self._reward_scale, terminated, truncated, {"totals": totals, "_totals": ended}
