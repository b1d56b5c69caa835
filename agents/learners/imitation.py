"""DAgger (Ross et al., 2011): the student flies, and learns what the teacher would have done."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor
from torch.nn import functional

from agents.evaluation.episodes import Episode, EpisodeStatistics
from agents.learners import Update
from agents.learners.replay import Replay
from agents.learners.threads import one_thread
from agents.policy.network import Memory, Network, Sequences
from agents.settings import TrainSettings
from envs.teacher import SIGHTING, Teacher
from representations.training.optimiser import Optimisers

SMALL_ERROR = 0.1  # of an action; larger ones count linearly, so that the student takes a side where it is in doubt


class Imitation:
    def __init__(
        self,
        network: Network,
        env: VectorEnv,
        settings: TrainSettings,
        next_seed: Callable[[], int],
        precision: torch.dtype,
    ) -> None:
        assert settings.imitation
        self._network, self._env, self._next_seed, self._precision = network, env, next_seed, precision
        self._settings, self._rollout = settings.imitation, settings.algo.rollout
        self.budget = settings.imitation.share * settings.steps  # decisions
        self._teacher = Teacher(env.num_envs, settings.scene.decision_interval)
        self._optimisers = Optimisers(network, settings.imitation.optimiser, precision)
        self._rollouts = int(self.budget // (self._rollout * env.num_envs)) + 1
        self._replay = Replay(self._rollout, settings.imitation.replay_megabytes * 2**20, self._rollouts)
        self._random = np.random.default_rng(next_seed())

    def start(self, resumed: bool) -> None:
        """A resumed student first flies whole episodes, or it would learn from their beginnings alone and forget."""
        self._observation, self._info = self._env.reset(seed=self._next_seed())
        self._starts, size = np.ones(self._env.num_envs, bool), self._network.memory_size
        self._memory = Memory(*self._network.log_std.new_zeros(2, 1, self._env.num_envs, size))
        self._statistics = EpisodeStatistics(self._env)
        with one_thread():
            for _ in range(math.ceil(2 * self._settings.sequence_length / self._rollout) if resumed else 0):
                self._fly(self._network, teachers_share=0)
                self._replay.finish_rollout()

    def update(self, decisions: int) -> Update:
        """Fly one rollout, after so many `decisions`, while another thread learns from those before it."""
        student, progress = deepcopy(self._network), decisions / self.budget
        with one_thread(), ThreadPoolExecutor(1) as background:
            learning = background.submit(self.rehearse, progress)
            episodes = self._fly(student, teachers_share=1 - progress / self._settings.demonstration)
        self._replay.finish_rollout()
        return Update(self._rollout * self._env.num_envs, episodes, learning.result())

    def rehearse(self, progress: float, effort: float = 1) -> dict[str, float]:
        """Learn from the replay, at the rate for this `progress`, and return the mean losses."""
        settings, sums = self._settings, dict[str, float]()
        count, length = min(settings.sequences, self._env.num_envs), settings.sequence_length
        wanted = effort * settings.reuse * self._env.num_envs * self._rollout
        batches = math.ceil(wanted / (count * length)) if len(self._replay) else 0
        self._network.zero_grad()  # PPO leaves its last gradients behind
        for _ in range(batches):
            losses = self._losses(*self._replay.sample(count, length, self._random))
            torch.stack([getattr(settings.weights, name) * loss for name, loss in losses.items()]).sum().backward()
            self._optimisers.step(settings.learning_rate, int(progress * self._rollouts), self._rollouts)
            sums = {
                f"{name}_loss": sums.get(f"{name}_loss", 0) + loss.item() / batches for name, loss in losses.items()
            }
        return sums

    def state_dict(self) -> list[dict[str, Any]]:
        """The replay is too large to save, so `start` gathers it anew."""
        return self._optimisers.state_dict()

    def load_state_dict(self, state: list[dict[str, Any]]) -> None:
        self._optimisers.load_state_dict(state)

    @torch.no_grad()
    def _fly(self, student: Network, teachers_share: float) -> list[Episode]:
        """At first the teacher flies some envs itself, since an untrained student would never get near the goal."""
        device, episodes = student.log_std.device, []
        shown = np.arange(self._env.num_envs) < teachers_share * self._env.num_envs
        for _ in range(self._rollout):
            lesson = self._teacher(self._observation, self._info, self._starts)
            seen = {name: torch.as_tensor(each, device=device) for name, each in self._observation.items()}
            labels = {name: torch.as_tensor(each, device=device) for name, each in lesson._asdict().items()}
            prepared, starts = student.prepare(seen, self._precision), torch.as_tensor(self._starts, device=device)
            values = {**{f"seen {name}": each for name, each in prepared.items()}, **labels}
            self._replay.write(values, self._starts, torch.cat(self._memory, 2)[0])
            actions, self._memory = student.actor(
                student.fuse(prepared, self._precision).features, self._memory, starts
            )
            result = self._env.step(np.where(shown[:, None], lesson.actions, actions.cpu().numpy()))
            self._observation, _, terminated, truncated, self._info = result
            self._starts = terminated | truncated
            episodes += [episode for episode in self._statistics.add(result) if not shown[episode.env]]
        return episodes

    def _losses(self, steps: dict[str, Tensor], memories: Tensor) -> dict[str, Tensor]:
        network, starts = self._network, steps["starts"].view(len(memories), -1)
        prepared = {name.removeprefix("seen "): each for name, each in steps.items() if name.startswith("seen ")}
        features, code = network.fuse(prepared, self._precision)
        sequences = Sequences.of(features, starts)
        hidden = network.actor.recall(sequences, Memory(*(part.contiguous() for part in memories[None].chunk(2, 2))))
        assert network.estimator
        actions, (done, truth) = network.actor.linear(hidden), network.estimator(hidden).tensor_split([1], 1)
        changes = actions.view(*starts.shape, -1).diff(dim=1).abs() * ~starts[:, 1:, None]
        known = steps["truth"].isfinite()
        losses = {
            "action": functional.smooth_l1_loss(actions, steps["actions"], beta=SMALL_ERROR),
            "change": changes.mean(),
            "done": functional.binary_cross_entropy_with_logits(done[:, 0], steps["done"].float()),
            "truth": functional.smooth_l1_loss(truth * known, steps["truth"].nan_to_num(), beta=2 * SMALL_ERROR),
        }
        if code is not None:  # each frame is then a lesson in itself, which needs no gradient through the memory
            sighting = code[:, :SIGHTING].float()
            losses["sighting"] = functional.smooth_l1_loss(sighting, steps["sighting"], beta=SMALL_ERROR)
        return losses
