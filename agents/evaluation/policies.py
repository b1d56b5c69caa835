"""Whatever flies, as the `Agent`s that `run_episodes` takes, with one memory per env."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from agents.evaluation.episodes import Agent
from agents.evaluation.servo import Servo, servo_perception
from agents.policy.controller import Controller
from agents.policy.done import DONE
from agents.policy.network import Network
from envs.batch import Arrays
from envs.observation import Layout
from envs.pilot import pilot
from envs.settings import EnvSettings
from perception.base import Perception
from perception.runners import runner_of
from perception.wrapper import Perceiver


class Candidate(NamedTuple):
    """What `model=` names, for envs that give frames."""

    agent: Agent
    perception: Perception | None = None
    done: Callable[[np.ndarray], np.ndarray] | None = None  # which of these envs it holds done, if it has learnt that

    @property
    def image_size(self) -> tuple[int, int] | None:
        return self.perception.image_size if self.perception else None


def piloted(observation: Arrays, info: Arrays, envs: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return pilot(observation, info)


def of_servo(settings: EnvSettings, weights: str | None, num_envs: int, device: torch.device) -> Candidate:
    perception = servo_perception(settings, weights).to(device)
    servo = Servo(settings, perception.model.image_size, num_envs)
    return Candidate(_seeing(servo, perception, Layout(), num_envs, device), perception)


def of_controller(controller: Controller, num_envs: int) -> Candidate:
    """It sees in float32, as the exported controller does."""
    network, state = controller.network, controller.network.initial_state(num_envs)
    agent = _seeing(_acting(network, state), controller.perception, controller.layout, num_envs, state.device)

    def done(envs: np.ndarray) -> np.ndarray:
        return np.asarray(controller.done(state[envs])) >= DONE

    return Candidate(agent, controller.perception, None if controller.done(state) is None else done)


def from_features(network: Network, num_envs: int) -> Agent:
    """For envs with the perception inside, as in training."""
    return _acting(network, network.initial_state(num_envs))


def _seeing(policy: Agent, perception: Perception, layout: Layout, num_envs: int, device: torch.device) -> Agent:
    perceiver = Perceiver(runner_of(perception, device, torch.get_num_threads()), layout, num_envs)

    def agent(observation: Arrays, info: Arrays, envs: np.ndarray, starts: np.ndarray) -> np.ndarray:
        features = perceiver(perceiver.views(observation, info), envs, starts)
        return policy({key: observation[key] for key in layout.readings} | features, info, envs, starts)

    return agent


def _acting(network: Network, state: torch.Tensor) -> Agent:
    @torch.no_grad()
    def agent(observation: Arrays, info: Arrays, envs: np.ndarray, starts: np.ndarray) -> np.ndarray:
        tensors = {name: torch.as_tensor(value, device=state.device) for name, value in observation.items()}
        actions, state[envs] = network.act(tensors, state[envs], torch.as_tensor(starts, device=state.device))
        return actions.cpu().numpy()

    return agent
