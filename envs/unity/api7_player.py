"""The conversation with the public TRANSDEC scene, in ML-Agents 0.7."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from envs.unity.api7_messages import UnityMessage
from envs.unity.player import RESET, STEP, Player

VERSION = "API-7"
VECTOR_SIZE = 19
CONTINUOUS = 1


class Report(NamedTuple):
    """One message from the scene. With `done`, all but the reward and the flags belongs to the next episode."""

    acceleration: np.ndarray  # (3,) change of body-frame velocity, per second of wall-clock time
    angular_acceleration: np.ndarray  # (3,) likewise
    rotation: np.ndarray  # (3,) pitch, yaw, roll, degrees
    depth: float  # m
    box: np.ndarray  # (4,) the gate's left, top, right and bottom in pixels, in data collection only
    gate_shown: bool
    picture: bytes  # the front camera's PNG
    reward: float
    done: bool
    timed_out: bool
    arrived: float  # s, by `time.perf_counter`


class Api7Player(Player):
    Message = UnityMessage

    def greet(self) -> None:
        academy = self.receive().rl_initialization_output
        if academy.version != VERSION:
            raise self.fault(f"speaks ML-Agents {academy.version or 'of no stated version'}, not {VERSION}")
        brains = [brain for brain in academy.brain_parameters if brain.is_training]
        self.check_brain([brain.brain_name for brain in brains])
        (brain,) = brains
        observations = brain.vector_observation_size * brain.num_stacked_vector_observations
        self.check_size("vector observations", observations, VECTOR_SIZE)
        if brain.vector_action_space_type == CONTINUOUS:
            self.check_actions(sum(brain.vector_action_size), 0)
        else:
            self.check_actions(0, len(brain.vector_action_size))
        if not brain.camera_resolutions or brain.camera_resolutions[0].gray_scale:
            raise self.fault("has no colour camera as its first visual observation")
        if self.process:  # some revisions of the scene write their results into this folder, and do not make it
            (self.process.folder / "csv").mkdir()
        self.send(rl_initialization_input={"seed": 0})  # the scene's resets ignore it
        self.receive()

    def restart(self, parameters: Mapping[str, float]) -> None:
        self.send(
            rl_input={"command": RESET, "is_training": True, "environment_parameters": {"float_parameters": parameters}}
        )

    def act(self, action: np.ndarray) -> None:
        actions = {self.settings.brain: {"value": [{"vector_actions": action.tolist()}]}}
        self.send(rl_input={"command": STEP, "is_training": True, "agent_actions": actions})

    def report(self) -> Report:
        """The answer to `restart` or `act`."""
        agents = self.receive().rl_output.agentInfos[self.settings.brain].value
        self.check_size("agents", len(agents), 1)
        (agent,) = agents
        vector = self.numbers(agent.stacked_vector_observation, VECTOR_SIZE)
        if not agent.visual_observations:
            raise self.fault("sent no picture")
        if not math.isfinite(agent.reward):
            raise self.fault(f"sent the reward {agent.reward}")
        return Report(
            acceleration=vector[0:3],
            angular_acceleration=vector[3:6],
            rotation=vector[6:9],
            depth=float(vector[9]),
            box=vector[10:14],
            gate_shown=bool(vector[14]),
            picture=agent.visual_observations[0],  # the second, from the bottom camera, is never decoded
            reward=agent.reward,
            done=agent.done,
            timed_out=agent.done and agent.max_step_reached,
            arrived=self.arrived,
        )
