"""Running a fixed number of episodes in every env, and the metrics of equations 2.22 to 2.24."""

import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from envs.batch import ACTIONS, Arrays, Step, rows
from envs.tasks.outcomes import Outcome
from envs.workers.shards import ShardedEnv

SHARES = (Outcome.SUCCESS, Outcome.EMERGENCE, Outcome.MISS, Outcome.TIMEOUT)

log = logging.getLogger(__name__)

# Actions for some envs, from their observations and infos, their indices, and whether each is starting an episode.
Agent = Callable[[Arrays, Arrays, np.ndarray, np.ndarray], np.ndarray]


class Episode(NamedTuple):
    env: int
    number: int  # among its env's episodes, from 0
    outcome: str
    reward: float
    terms: Mapping[str, float]  # the sum of each of `info["reward_terms"]`
    length: int  # decisions, without any coasting after a success
    collided: bool | None
    sighted: bool = False  # the prop of the stage in which it ended has been in the camera's field
    # Only in a task with several stages: whether it finished each, and their points.
    stages: tuple[bool, ...] = ()
    score: float = 0.0

    @property
    def evaluation_reward(self) -> float:
        """The sum of 2.30; NaN where the back end or the reward does not give it."""
        return self.terms.get("evaluation", math.nan)


class Decision(NamedTuple):
    """One step of the envs that still have episodes to run."""

    envs: np.ndarray
    numbers: np.ndarray  # of their current episodes
    observation: Arrays  # before the action
    info: Arrays
    actions: np.ndarray
    rewards: np.ndarray
    ended: np.ndarray
    # After the action, and before any reset.
    sensors_after: np.ndarray
    info_after: Arrays


class EpisodeStatistics:
    """Adds up same-step results into episodes. Those cut short by a lost worker are dropped."""

    def __init__(self, env: VectorEnv) -> None:
        num_envs, self._names = env.num_envs, env.metadata.get("reward_terms", ())
        self._stages = range(env.metadata.get("stages", 1))
        self.begun = np.zeros(num_envs, int)  # episodes ended in each env, lost ones included
        self._reward, self._length = np.zeros(num_envs), np.zeros(num_envs, int)
        self._terms, self._coasting = np.zeros((num_envs, len(self._names))), np.zeros(num_envs, bool)
        self._sighted = np.full(num_envs, -1)  # the latest stage whose prop has been in view

    def add(self, step: Step, stepped: np.ndarray | bool = True) -> list[Episode]:
        _, rewards, terminated, truncated, info = step
        after = info.get("final_info", info)
        self._reward += rewards
        self._terms += after["reward_terms"] if self._names else 0
        self._length += stepped & ~self._coasting
        self._coasting[:], stage = after.get("done", False), after.get("stages", 0)
        if "goal_box" in after:
            np.copyto(self._sighted, stage, where=after["goal_box"][:, 2] > 0)
        ended = np.flatnonzero(terminated | truncated)
        collided, sighted = after.get("collided", np.full(len(rewards), None)), self._sighted == stage
        begun, outcome, reward, terms, *rest = (
            column[ended].tolist()
            for column in (self.begun, after["outcome"], self._reward, self._terms, self._length, collided, sighted)
        )
        if "stages" in after:
            rest += map(tuple, (after["stages"][ended, None] > self._stages).tolist()), after["score"][ended].tolist()
        named = (dict(zip(self._names, sums, strict=True)) for sums in terms)
        episodes = list(map(Episode, ended.tolist(), begun, outcome, reward, named, *rest))
        self._reward[ended] = self._terms[ended] = self._length[ended] = 0
        self._coasting[ended], self._sighted[ended] = False, -1
        self.begun[ended] += 1
        return [episode for episode in episodes if episode.outcome != Outcome.LOST]


@dataclass
class Results:
    episodes: list[Episode] = field(default_factory=list)
    decisions: int = 0
    seconds: float = 0.0

    def metrics(self) -> dict[str, Any]:
        return {**summary(self.episodes), "decisions_per_second": self.decisions / self.seconds}


def run_episodes(
    env: VectorEnv,
    agent: Agent,
    count: int,
    seed: int,
    watch: Callable[[Decision], None] | None = None,
    final: bool = False,
) -> Results:
    """Share `count` episodes out beforehand. Stopping at the first `count` to end would favour the short ones.

    With `final`, a simulator that tells outcomes only on quitting is made to quit.
    """
    settles = final and env.metadata.get("late_outcomes")
    if settles:
        _ask(env, "forget_outcomes")
    due = count // env.num_envs + (np.arange(env.num_envs) < count % env.num_envs)
    results, statistics, began = Results(), EpisodeStatistics(env), time.perf_counter()
    observation, info = env.reset(seed=seed, options={"episodes": due})
    starts, actions = np.ones(env.num_envs, bool), np.zeros((env.num_envs, len(ACTIONS)), np.float32)
    while len(envs := np.flatnonzero(due)):
        pick = slice(None) if len(envs) == env.num_envs else envs
        seen, known, numbers = rows(observation, pick), rows(info, pick), statistics.begun[envs]
        actions[envs] = agent(seen, known, envs, starts[envs])
        step = observation, rewards, terminated, truncated, info = env.step(actions)
        starts, results.decisions = terminated | truncated, results.decisions + len(envs)
        for episode in statistics.add(step):
            if due[episode.env]:
                due[episode.env] -= 1
                results.episodes.append(episode)
        if watch:
            sensors = observation["sensors"].copy()
            for i in np.flatnonzero(starts):
                sensors[i] = info["final_obs"][i]["sensors"]
            after = sensors[envs], rows(info.get("final_info", info), pick)
            watch(Decision(envs, numbers, seen, known, actions[envs], rewards[envs], starts[envs], *after))
    results.episodes.sort(key=lambda episode: (episode.number, episode.env))
    results.seconds = time.perf_counter() - began
    if settles:
        results.episodes = _settled(results.episodes, statistics.begun, _ask(env, "settle_outcomes"))
    return results


def _ask(env: VectorEnv, method: str) -> list[Any]:
    """The answer of each batch behind the wrappers; None from one whose worker has died."""
    batch = env.unwrapped
    return batch.call(method) if isinstance(batch, ShardedEnv) else [getattr(batch, method)()]


def _settled(episodes: list[Episode], ended: np.ndarray, answers: list[Any]) -> list[Episode]:
    """Pair each env's `ended` episodes with its endings from the last backwards.

    The editor's go back further than these episodes, and those of a worker that was replaced less far.
    """
    if None in answers:
        log.warning("warning: a worker died as its player quit, so success, miss and emergence stay unknown")
        return episodes
    endings, settled = list(chain.from_iterable(answers)), []
    for episode in episodes:
        own, back = endings[episode.env], ended[episode.env] - episode.number
        if back <= len(own):
            episode = episode._replace(outcome=own[-back].outcome.value, collided=own[-back].collided)
        settled.append(episode)
    return settled


def summary(episodes: Sequence[Episode]) -> dict[str, Any]:
    """Shares of all the episodes, time-outs included. What the back end does not tell is None, never a guess."""
    outcomes, count = [episode.outcome for episode in episodes], len(episodes)
    known = Outcome.UNKNOWN not in outcomes
    shares = {each.value: outcomes.count(each) / count if known or each == Outcome.TIMEOUT else None for each in SHARES}
    collided = [episode.collided for episode in episodes]
    evaluation = float(np.mean([episode.evaluation_reward for episode in episodes]))
    return {
        **shares,
        "collision": None if None in collided else collided.count(True) / count,
        "success_interval": wilson(outcomes.count(Outcome.SUCCESS), count) if known else None,
        "mean_reward": float(np.mean([episode.reward for episode in episodes])),
        "evaluation_reward": None if math.isnan(evaluation) else evaluation,
        "mean_length": float(np.mean([episode.length for episode in episodes])),
        "episodes": count,
        **_by_stage(episodes),
    }


def _by_stage(episodes: Sequence[Episode]) -> dict[str, Any]:
    if not episodes[0].stages:
        return {}
    stages, scores = zip(*((episode.stages, episode.score) for episode in episodes), strict=True)
    return {"stages": np.mean(stages, 0).tolist(), "score": float(np.mean(scores))}


def mean_terms(episodes: Sequence[Episode]) -> dict[str, float]:
    return {name: sum(episode.terms[name] for episode in episodes) / len(episodes) for name in episodes[0].terms}


def wilson(successes: int, count: int) -> tuple[float, float]:
    """The 95 % score interval for a share, which stays sound at 0 and 100 %."""
    z = 1.959964
    centre = (successes + z * z / 2) / (count + z * z)
    half = z * math.sqrt(successes * (count - successes) / count + z * z / 4) / (count + z * z)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def headline(metrics: dict[str, Any]) -> str:
    paid = "" if metrics["mean_reward"] is None else f"mean reward {metrics['mean_reward']:.1f} "
    reward = f"{paid}over {metrics['episodes']} episodes"
    if metrics["success"] is None:
        return f"outcomes unknown, {reward}"
    low, high = metrics["success_interval"]
    failures = ", ".join(f"{each} {metrics[each]:.1%}" for each in SHARES[1:])
    if "stages" in metrics:
        failures += f", stages {' '.join(f'{share:.0%}' for share in metrics['stages'])}, score {metrics['score']:.1f}"
    line = f"success {metrics['success']:.1%} (95 % interval {low:.1%} to {high:.1%}), {failures}, {reward}"
    return f"{line}\nwarning: {metrics['diagnosis']}" if "diagnosis" in metrics else line
