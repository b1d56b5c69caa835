"""Networks as the `Agent`s that `run_episodes` takes, with one memory per env."""

import numpy as np
import torch

from agents.evaluation.episodes import Agent
from agents.policy.controller import Controller
from agents.policy.network import Network
from envs.batch import Arrays
from perception.runners import runner_of
from perception.wrapper import Perceiver


def from_frames(controller: Controller, num_envs: int) -> Agent:
    """For envs that give frames. It sees in float32, as the exported controller does."""
    runner = runner_of(controller.perception, controller.network.log_std.device, torch.get_num_threads())
    perceiver, policy = Perceiver(runner, controller.layout, num_envs), from_features(controller.network, num_envs)

    def agent(observation: Arrays, info: Arrays, envs: np.ndarray, starts: np.ndarray) -> np.ndarray:
        features = perceiver(perceiver.views(observation, info), envs, starts)
        return policy({key: observation[key] for key in controller.layout.readings} | features, info, envs, starts)

    return agent


def from_features(network: Network, num_envs: int) -> Agent:
    """For envs with the perception inside, as in training."""
    state = network.initial_state(num_envs)

    @torch.no_grad()
    def agent(observation: Arrays, info: Arrays, envs: np.ndarray, starts: np.ndarray) -> np.ndarray:
        tensors = {name: torch.as_tensor(value, device=state.device) for name, value in observation.items()}
        actions, state[envs] = network.act(tensors, state[envs], torch.as_tensor(starts, device=state.device))
        return actions.cpu().numpy()

    return agent
