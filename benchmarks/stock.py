"""sb3-contrib's `RecurrentPPO` as it comes, with our network's layers and our settings.

As a program, it is our rival in the race to 90 %: one process for each env, and the same detector in each.
"""

import json
import sys
import time
from collections import deque
from functools import partial
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import SubprocVecEnv, VecEnv

from agents.policy.fusion import Fusion
from agents.policy.vision import perception_of
from agents.settings import TRAIN, Policy, TrainSettings
from agents.training.env_factory import EnvFactory, Purpose, compile_kernels, env_seed
from agents.training.progress import WINDOW
from envs.observation import Layout
from envs.tasks.outcomes import Outcome
from perception.runners import runner_of
from perception.wrapper import PerceptionRunner

GOAL = 0.9  # success over the latest `WINDOW` training episodes


class _Fused(BaseFeaturesExtractor):
    def __init__(self, observation_space: Any, settings: Policy) -> None:
        layout = Layout()
        features = {name: space for name, space in observation_space.items() if name not in layout.readings}
        fusion = Fusion(features, settings, layout)
        super().__init__(observation_space, fusion.size)
        self.fusion = fusion

    def forward(self, observation: dict[str, torch.Tensor]) -> torch.Tensor:
        return self.fusion(observation)


def stock_ppo(env: VecEnv, settings: TrainSettings) -> RecurrentPPO:
    algo = settings.algo
    return RecurrentPPO(
        "MultiInputLstmPolicy",
        env,
        learning_rate=lambda left: algo.learning_rate_at(1 - left),
        n_steps=algo.rollout,
        batch_size=algo.rollout * env.num_envs // algo.minibatches,
        n_epochs=algo.epochs,
        gamma=algo.gamma,
        gae_lambda=algo.gae_lambda,
        clip_range=algo.clip,
        ent_coef=algo.entropy_weight,
        vf_coef=algo.value_weight,
        max_grad_norm=algo.max_grad_norm,
        policy_kwargs={
            "features_extractor_class": _Fused,
            "features_extractor_kwargs": {"settings": settings.policy},
            "net_arch": [],
            "lstm_hidden_size": settings.policy.memory,
            "log_std_init": settings.policy.log_std,
        },
        device="cpu",
    )


class _Encoded(gymnasium.Wrapper):
    """Sends features in place of frames, and no more of the info than is needed: both spare the pipe."""

    def __init__(self, runner: PerceptionRunner, reward_scale: float) -> None:
        env: Any = gymnasium.make("AUVNav/Gate-v0", image_size=runner.image_size).unwrapped
        super().__init__(env)
        self.observation_space = gymnasium.spaces.Dict({"sensors": env.observation_space["sensors"], **runner.spaces})
        self._runner, self._reward_scale = runner, reward_scale

    def reset(self, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        return self._encoded(self.env.reset(**kwargs)[0]), {}

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        ending = {"is_success": info["outcome"] == Outcome.SUCCESS} if terminated or truncated else {}
        return self._encoded(observation), float(reward) * self._reward_scale, terminated, truncated, ending

    def _encoded(self, observation: Any) -> dict[str, np.ndarray]:
        features, _ = self._runner.forward(observation["image"][None], self._runner.initial_state, np.zeros(1, bool))
        return {"sensors": observation["sensors"], **{name: value[0] for name, value in features.items()}}


class _Finish(BaseCallback):
    def __init__(self, deadline: float) -> None:
        super().__init__()
        self.deadline, self.recent = deadline, deque[bool](maxlen=WINDOW)

    @property
    def success(self) -> float:
        return sum(self.recent) / WINDOW

    def _on_step(self) -> bool:
        self.recent.extend(info["is_success"] for info in self.locals["infos"] if "is_success" in info)
        return self.success < GOAL and time.time() < self.deadline


def main(deadline: float, overrides: list[str]) -> None:
    """Train until the goal or the `deadline`. The last line says when, and how far it came."""
    settings = TrainSettings.checked(TRAIN.compose(overrides))
    torch.set_num_threads(1)  # a second thread only takes its core from the envs
    runner = runner_of(perception_of(settings), torch.device("cpu"))
    compile_kernels(EnvFactory(settings.env, runner.image_size))
    _Encoded(runner, 1).reset()
    # Forked after all has loaded, since the default way would import torch anew for each env.
    env = SubprocVecEnv([partial(_Encoded, runner, settings.algo.reward_scale)] * settings.num_envs, "fork")
    torch.manual_seed(settings.seed)
    np.random.seed(settings.seed)  # noqa: NPY002
    env.seed(env_seed(settings.seed, Purpose.TRAINING))
    ppo, started = stock_ppo(env, settings), time.time()
    ppo.learn(settings.steps, finish := _Finish(deadline))
    result = {"started": started, "ended": time.time(), "success": finish.success, "decisions": ppo.num_timesteps}
    env.close()
    print(json.dumps(result))


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
