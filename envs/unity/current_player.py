"""The conversation with a port of the scene to today's ML-Agents, in the messages and side channels of mlagents-envs.

Its `UnityEnvironment` is passed over: that listens on every interface, steps one player at a time, sends training
analytics, and turns each picture into floats in a layout that newer players do not use.
"""

import math
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from envs.unity import mlagents
from envs.unity.player import RESET, STEP, Player

VERSION = "1.5.0"
CAPABILITIES = dict.fromkeys(
    ("baseRLCapabilities", "concatenatedPngObservations", "compressedChannelMapping", "hybridActions"), True
)
FRAME_RATE = 60  # frames per simulated second, as in the original scene, whose self-levelling acts once a frame
SEED_BITS = 24  # what a float parameter holds exactly

# The vector observation that a port sends. The names are those of `sim.state`, with the gate's under `gate_`.
_SHAPES = {"position": 3, "axes": (3, 3), "velocity": 3, "angular_velocity": 3, "gate_target": 3, "gate_axes": (3, 3)}
_SCALARS = "steps", "touching", "collided", "emerged", "gate_in_target_zone", "gate_in_miss_zone", "gate_shown"
VECTOR = np.dtype([(name, np.float32, _SHAPES.get(name, ())) for name in (*_SHAPES, *_SCALARS)])
VECTOR_SIZE = VECTOR.itemsize // 4


class Report(NamedTuple):
    vector: np.void  # VECTOR
    picture: bytes | np.ndarray  # a PNG, or uint8 RGB (height, width, 3)
    done: bool  # the scene ended the episode by itself
    timed_out: bool


class CurrentPlayer(Player):
    Message = mlagents.UnityMessageProto

    def greet(self) -> None:
        version = self.receive().rl_initialization_output.communication_version
        if version.partition(".")[0] != VERSION.partition(".")[0]:
            raise self.fault(f"speaks ML-Agents protocol {version or 'of no stated version'}, not {VERSION}")
        ours = {"communication_version": VERSION, "package_version": mlagents.PACKAGE_VERSION}
        self.send(rl_initialization_input={**ours, "capabilities": CAPABILITIES, "num_areas": 1})
        self.receive()
        engine, self._parameters = mlagents.EngineConfigurationChannel(), mlagents.EnvironmentParametersChannel()
        engine.set_configuration_parameters(time_scale=1, target_frame_rate=-1, capture_frame_rate=FRAME_RATE)
        self._channels = mlagents.SideChannelManager([engine, self._parameters])
        self._behaviour, self._restarting = "", False  # the brain's name, with its team

    def restart(self, seed: int, parameters: Mapping[str, float]) -> None:
        pieces = {f"seed_{k}": (seed >> k * SEED_BITS) % 2**SEED_BITS for k in range(3)}
        for name, value in {**parameters, **pieces}.items():
            self._parameters.set_float_parameter(name, value)
        self._restarting = True
        self.send(rl_input={"command": RESET, "side_channel": bytes(self._channels.generate_side_channel_messages())})

    def act(self, action: np.ndarray) -> None:
        self._restarting = False
        values = {"continuous_actions": action.tolist(), "vector_actions_deprecated": action.tolist()}
        self.send(rl_input={"command": STEP, "agent_actions": {self._behaviour: {"value": [values]}}})

    def report(self) -> Report:
        """The answer to `restart` or `act`. An exchange may hold an end, a request for a decision, both or neither.

        An end comes before a request, which belongs to an episode that our reset will replace. After a reset, an end is
        that of the abandoned episode.
        """
        deadline = time.monotonic() + self.settings.timeout
        while True:
            agents = self._agents(self.receive())
            ends, requests = [each for each in agents if each.done], [each for each in agents if not each.done]
            if len(requests) > 1:
                self.check_size("agents", len(requests), 1)
            if candidates := requests if self._restarting else ends + requests:
                return self._read(candidates[0])
            if time.monotonic() > deadline:
                raise self.fault(f"asked for no decision in {self.settings.timeout:g} s: it needs a Decision Requester")
            self.send(rl_input={"command": STEP})

    def _agents(self, output: Any) -> list[Any]:
        if brains := output.rl_initialization_output.brain_parameters:  # each is announced once, when it first acts
            names = dict.fromkeys(filter(None, [self._behaviour, *(brain.brain_name for brain in brains)]))
            self.check_brain([name.partition("?")[0] for name in names])
            self._behaviour = brains[0].brain_name
            for agent in output.rl_output.agentInfos[self._behaviour].value[:1]:
                actions = mlagents.behavior_spec_from_proto(brains[0], agent).action_spec
                self.check_actions(actions.continuous_size, actions.discrete_size)
        return list(output.rl_output.agentInfos[self._behaviour].value)

    def _read(self, agent: Any) -> Report:
        values = [value for each in agent.observations if len(each.shape) == 1 for value in each.float_data.data]
        vector = self.numbers(values, VECTOR_SIZE).view(VECTOR)[0]
        camera = next((each for each in agent.observations if len(each.shape) == 3), None)
        if camera is None or 3 not in (camera.shape[0], camera.shape[2]):
            raise self.fault("has no colour camera as its first visual observation")
        picture = camera.compressed_data or self._pixels(camera)  # a PNG is the same whichever layout is declared
        return Report(vector, picture, agent.done, agent.done and agent.max_step_reached)

    def _pixels(self, camera: Any) -> np.ndarray:
        count = math.prod(camera.shape)
        self.check_size("values in its picture", len(camera.float_data.data), count)
        # The floats lie packed at the end of their message. Reading them one by one would take tens of milliseconds.
        values = np.frombuffer(camera.float_data.SerializeToString()[-4 * count :], "<f4")
        # Unity's packages 3.0 and 4.0 declare (3, height, width), but like the earlier ones write the channel last.
        height, width = camera.shape[:2] if camera.shape[2] == 3 else camera.shape[1:]
        return (values.reshape(height, width, 3) * 255 + 0.5).clip(0, 255).astype(np.uint8)
