"""One batch of envs, split over Ray actors that step in lockstep."""

import logging
import pickle
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from configs.schema import InputError
from envs.autoreset import with_finals
from envs.batch import Arrays, LazySpaces, ResetSeed, Step, checked_actions, per_env
from envs.tasks.outcomes import Outcome

Factory = Callable[[int], VectorEnv]  # builds a shard with that many envs

START_SECONDS = 600  # for a worker to build its envs and reset them
CLOSE_SECONDS = 30

log = logging.getLogger(__name__)


class Worker:
    """The actor. Arguments and results travel as one pickle, which is several times cheaper than Ray's own handling."""

    def __init__(self) -> None:
        self._batches: dict[int, VectorEnv] = {}

    def start(self, factory: Factory, num_envs: int, batch: int) -> bytes:
        def build() -> dict[str, Any]:
            self._batches.pop(batch, None)  # frees its memory first
            env = self._batches[batch] = factory(num_envs)
            return {
                name: getattr(env, name) for name in ("single_observation_space", "single_action_space", "metadata")
            }

        return _answer(build)

    def call(self, request: bytes) -> bytes:
        batch, name, args, kwargs = pickle.loads(request)
        env = self._batches[batch]
        return _answer(lambda: getattr(env if hasattr(env, name) else env.unwrapped, name)(*args, **kwargs))


def _answer(function: Callable[[], Any]) -> bytes:
    try:
        return pickle.dumps(function(), protocol=5)
    except (InputError, OSError) as error:  # these are for the user, who should not get them inside Ray's traceback
        return pickle.dumps(error)


@dataclass
class _Shard:
    rows: slice
    actor: Any = None
    latest: tuple[Arrays, Arrays] = field(default_factory=lambda: ({}, {}))  # observation and info
    resting: Step | None = None  # what it would go on answering, once all its envs have finished

    @property
    def size(self) -> int:
        return self.rows.stop - self.rows.start


class ShardedEnv(LazySpaces):
    """Seeds go by an env's index in the whole batch, so the number of workers changes no episode.

    A worker that dies, or is silent for `timeout` seconds, is replaced, at most `restarts` times in all. Its running
    episodes end as truncated, with the outcome `lost`.
    """

    def __init__(
        self,
        ray: Any,
        factory: Factory,
        num_envs: int,
        workers: int,
        timeout: float,
        restarts: int,
        host: "ShardedEnv | None" = None,
    ) -> None:
        self.num_envs = num_envs
        self._ray, self._factory, self._timeout, self._restarts = ray, factory, timeout, restarts
        self._actor_class = ray.remote(num_cpus=0.01, scheduling_strategy="SPREAD", enable_task_events=False)(Worker)
        self._batch = 1 if host else 0  # which of a worker's batches is ours
        self._replaced: int = host._replaced if host else 0
        self._borrowed: list[Any] = [shard.actor for shard in host._shards] if host else []
        self._seeds = per_env(int(np.random.default_rng().integers(2**62)), num_envs)
        count = min(workers, num_envs)
        bounds = pairwise(num_envs * k // count for k in range(count + 1))
        self._shards: list[_Shard] = [_Shard(slice(*ends)) for ends in bounds]
        try:
            if host:
                self._build(self._shards, self._borrowed, timeout)  # the first reset replaces any that has died
            self._description: dict[str, Any] = host._description if host else self._start(self._shards)[0]
            vars(self).update(self._description)
        except BaseException:
            self.close()
            raise

    def beside(self, factory: Factory, num_envs: int) -> "ShardedEnv":
        """A second batch on the same workers. It leaves this one's episodes alone, and closing it stops no worker."""
        return ShardedEnv(self._ray, factory, num_envs, len(self._shards), self._timeout, self._restarts, self)

    def reset(self, *, seed: ResetSeed = None, options: Mapping[str, Any] | None = None) -> tuple[Arrays, Arrays]:
        """Each option is an array with one entry per env."""
        if seed is not None:
            self._seeds = per_env(seed, self.num_envs)
        arrays = {name: np.broadcast_to(value, self.num_envs) for name, value in (options or {}).items()}
        mask = arrays.get("reset_mask", np.ones(self.num_envs, bool))
        shards = [shard for shard in self._shards if mask[shard.rows].any()]
        calls = [
            self._send(
                shard,
                "reset",
                seed=None if seed is None else self._seeds[shard.rows],
                options={name: array[shard.rows] for name, array in arrays.items()},
            )
            for shard in shards
        ]
        for shard, result in zip(shards, self._collect(calls, self._timeout), strict=True):
            if result is None and not mask[shard.rows].all():
                # Its other envs are mid-episode, and only a step can end them. Until then its last answer stands.
                observation, info = shard.latest
                outcome = np.where(mask[shard.rows], Outcome.RUNNING.value, info["outcome"])
                result = observation, {**info, "outcome": outcome}
            shard.latest, shard.resting = result or self._replace(shard), None
        observations, infos = zip(*(shard.latest for shard in self._shards), strict=True)
        return _joined(observations), _joined(infos)

    def step(self, actions: Any) -> Step:
        actions = checked_actions(actions, self.num_envs)
        shards = [shard for shard in self._shards if not shard.resting]
        calls = [self._send(shard, "step", actions[shard.rows]) for shard in shards]
        answers = iter(self._collect(calls, self._timeout))
        steps = [shard.resting or self._noted(shard, next(answers) or self._lost(shard)) for shard in self._shards]
        if any("final_obs" in step[4] for step in steps):
            steps = [step if "final_obs" in step[4] else with_finals(step, step[0], step[4]) for step in steps]
        observations, rewards, terminated, truncated, infos = zip(*steps, strict=True)
        return _joined(observations), _joined(rewards), _joined(terminated), _joined(truncated), _joined(infos)

    def call(self, name: str) -> list[Any]:
        """Each shard's answer to a method of its env; None from a worker that has died."""
        return self._collect([self._send(shard, name) for shard in self._shards], self._timeout)

    def close_extras(self, **kwargs: Any) -> None:
        started = [shard for shard in self._shards if shard.actor]
        with suppress(self._ray.exceptions.RayError):
            calls = [self._send(shard, "close") for shard in started]
            self._ray.wait(calls, num_returns=len(calls), timeout=min(CLOSE_SECONDS, self._timeout))
            for shard in started:
                if shard.actor not in self._borrowed:
                    self._ray.kill(shard.actor)

    def _start(self, shards: Sequence[_Shard]) -> list[Any]:
        descriptions = self._build(shards, [self._actor_class.remote() for _ in shards], START_SECONDS)
        if None in descriptions:
            raise ChildProcessError("a Ray worker died or hung while it built its envs; workers=0 runs them in process")
        return descriptions

    def _build(self, shards: Sequence[_Shard], actors: Sequence[Any], timeout: float) -> list[Any]:
        for shard, actor in zip(shards, actors, strict=False):
            shard.actor = actor
        calls = [shard.actor.start.remote(self._factory, shard.size, self._batch) for shard in shards]
        return self._collect(calls, timeout)

    def _send(self, shard: _Shard, name: str, *args: Any, **kwargs: Any) -> Any:
        return shard.actor.call.remote(pickle.dumps((self._batch, name, args, kwargs), protocol=5))

    def _collect(self, calls: list[Any], timeout: float) -> list[Any]:
        """Each call's result, or None if its worker died or ran out of time."""
        errors = self._ray.exceptions
        try:
            results = [pickle.loads(answer) for answer in self._ray.get(calls, timeout=timeout)]
        except (errors.RayActorError, errors.GetTimeoutError, errors.OutOfMemoryError, errors.ObjectLostError) as error:
            if len(calls) == 1:
                return [None]
            wait = 0 if isinstance(error, errors.GetTimeoutError) else timeout
            return [self._collect([call], wait)[0] for call in calls]
        for result in results:
            if isinstance(result, Exception):
                raise result
        return results

    def _noted(self, shard: _Shard, step: Step) -> Step:
        observation, _, terminated, truncated, info = step
        shard.latest = observation, {key: value for key, value in info.items() if "final_" not in key}
        if not (info["outcome"] == Outcome.RUNNING.value).any() and not (terminated | truncated).any():
            shard.resting = step
        return step

    def _lost(self, shard: _Shard) -> Step:
        """End the shard's running episodes where they stood."""
        observation, info = shard.latest
        running = info["outcome"] == Outcome.RUNNING.value
        info = {**info, "outcome": np.where(running, Outcome.LOST.value, info["outcome"])}
        step = observation, np.zeros(shard.size), np.zeros(shard.size, bool), running, info
        fresh = self._replace(shard)
        return with_finals(step, *fresh) if self.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP else step

    def _replace(self, shard: _Shard) -> tuple[Arrays, Arrays]:
        """Give the shard a new worker with new episodes, and return their start."""
        envs = f"envs {shard.rows.start} to {shard.rows.stop - 1}"
        while True:
            self._ray.kill(shard.actor)
            if self._replaced == self._restarts:
                raise ChildProcessError(
                    f"the worker of {envs} died or hung, and all {self._restarts} restarts are used"
                )
            self._replaced += 1
            log.warning("replacing the worker of %s (restart %d of %d)", envs, self._replaced, self._restarts)
            self._start([shard])
            seeds = [seed + (self._replaced << 64) for seed in self._seeds[shard.rows]]
            if result := self._collect([self._send(shard, "reset", seed=seeds)], START_SECONDS)[0]:
                return result


def _joined(parts: Sequence[Any]) -> Any:
    if isinstance(parts[0], dict):
        return {key: _joined([part[key] for part in parts]) for key in parts[0]}
    return np.concatenate(parts)
