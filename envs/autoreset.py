"""Restart finished envs, in either of Gymnasium's two ways."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from envs.batch import Arrays, ResetSeed, Step, rows
from envs.tasks.outcomes import Outcome


class Autoreset(VectorWrapper):
    """Wraps an env that leaves finished episodes alone (see `envs.batch`).

    `reset(options={"episodes": counts})` gives each env that many episodes, after which it rests.
    """

    def __init__(self, env: VectorEnv, mode: AutoresetMode) -> None:
        super().__init__(env)
        self.metadata = {**env.metadata, "autoreset_mode": mode}
        self._same_step = mode == AutoresetMode.SAME_STEP
        self._due = np.zeros(env.num_envs, bool)
        self._episodes_left = np.full(env.num_envs, np.inf)

    def reset(self, *, seed: ResetSeed = None, options: Mapping[str, Any] | None = None) -> tuple[Any, Arrays]:
        options = dict(options or {})
        episodes = np.broadcast_to(options.pop("episodes", np.inf), self.num_envs)
        result = self.env.reset(seed=seed, options={**options, "rest_mask": episodes == 0})  # type: ignore[arg-type]
        mask = options.get("reset_mask", ...)
        self._episodes_left[mask], self._due[mask] = episodes[mask], False
        return result

    def step(self, actions: Any) -> Step:  # type: ignore[override]
        step: Step = self.env.step(actions)
        ended = step[2] | step[3]
        self._episodes_left[ended] -= step[4]["outcome"][ended] != Outcome.LOST.value
        again = ended & (self._episodes_left > 0)
        if self._same_step:
            return with_finals(step, *self._restarted(again, step)) if ended.any() else step
        due, self._due = self._due, again
        observation, info = self._restarted(due, step)
        return observation, *step[1:4], info

    def _restarted(self, mask: np.ndarray, step: Step) -> tuple[Arrays, Arrays]:
        """The step's observation and info, with the masked envs at the start of their next episodes."""
        if not mask.any():
            return step[0], step[4]
        observation, info = self.env.reset(options={"reset_mask": mask})
        if "reward_terms" in info:  # a reset repeats all else of the other envs, but reports no reward
            info = {**info, "reward_terms": step[4]["reward_terms"] * ~mask[:, None]}
        return observation, info


def with_finals(step: Step, observation: Arrays, info: Arrays) -> Step:
    """A same-step result: the new `observation` and `info`, with those that ended episodes kept inside the info."""
    last_observation, rewards, terminated, truncated, last_info = step
    ended, finals = terminated | truncated, np.full(len(rewards), None, object)
    for i in np.flatnonzero(ended):
        finals[i] = rows(last_observation, i)
    info = {**info, "final_obs": finals, "_final_obs": ended, "final_info": last_info, "_final_info": ended}
    return observation, rewards, terminated, truncated, info
