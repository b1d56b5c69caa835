"""The scene ported to today's ML-Agents, as docs/unity.md describes it."""

import struct
import uuid
from contextlib import suppress

import numpy as np

from envs.unity.mlagents import UnityMessageProto
from tests.unity.stand_in.scene import Line, Quit, Scene, parser_for

RESET = 1
PARAMETERS_CHANNEL = uuid.UUID("534c891e-810f-11ea-a9d0-822485860400")


def play(argv=None):
    parser = parser_for("--mlagents-port")
    parser.add_argument("--channels", choices=("first", "last"), default="first", help="in the declared shape")
    parser.add_argument("--uncompressed", action="store_true")
    parser.add_argument(
        "--ends",
        choices=("never", "together", "apart"),
        default="together",
        help="whether it ends episodes itself, and if so whether the next decision is in the same exchange",
    )
    parser.add_argument("--idle", type=int, default=0, help="empty exchanges before each report")
    parser.add_argument("--period", type=int, default=1, help="the twin's decisions in one of ours")
    with suppress(Quit):
        Player(parser.parse_known_args(argv)[0]).run()


def parameters_in(data):
    parameters = {}
    while data:
        (length,) = struct.unpack_from("<i", data, 16)
        channel, body, data = uuid.UUID(bytes_le=data[:16]), data[20 : 20 + length], data[20 + length :]
        if channel == PARAMETERS_CHANNEL:  # a counted name, a type and a float
            parameters[body[4:-8].decode()] = struct.unpack("<f", body[-4:])[0]
    return parameters


class Player:
    def __init__(self, options):
        self.options, self.scene, self.name = options, Scene(options), f"{options.brain}?team=0"
        self.line = Line(options, "/communicator_objects.UnityToExternalProto/Exchange", UnityMessageProto)
        self.parameters, self.episode, self.announced = {}, 0, False

    def run(self):
        version = {"communication_version": self.options.version or "1.5.0", "package_version": "3.0.0"}
        self.line.exchange(rl_initialization_output={**version, "capabilities": {"baseRLCapabilities": True}})
        order, unsent = self.line.exchange().rl_input, []
        while True:
            self.parameters |= parameters_in(order.side_channel)
            if order.command == RESET:
                # An abandoned episode's end may still be on its way.
                agents = [self.observe(done=True, reward=99)] if self.episode and self.options.ends != "never" else []
                self.reset()
                agents.append(self.observe())
            else:
                agents = unsent or self.act(list(order.agent_actions[self.name].value[0].continuous_actions))
            if self.options.ends == "apart":
                agents, unsent = agents[:1], agents[1:]
            for _ in range(self.options.idle):
                assert not self.line.exchange(rl_output={}).rl_input.agent_actions
            order = self.report(agents)

    def report(self, agents):
        output = {"rl_output": {"agentInfos": {self.name: {"value": agents}}}}
        if not self.announced:
            brain = {"brain_name": self.name, "action_spec": {"num_continuous_actions": self.options.actions}}
            self.announced, output["rl_initialization_output"] = True, {"brain_parameters": [brain]}
        return self.line.exchange(**output).rl_input

    def reset(self):
        self.episode += 1
        seed = sum(int(self.parameters.pop(f"seed_{k}", self.episode)) << 24 * k for k in range(3)) % 2**64
        if self.parameters.get("CollectData"):
            self.scene.stage(seed, self.parameters)
        else:
            self.scene.twin.reset(None, [seed])

    def act(self, action):
        for _ in range(self.options.period):
            self.scene.twin.step([action])
        timed_out = bool(self.scene.state["steps"] >= self.options.max_step)
        if self.options.ends == "never" or not (self.scene.result or timed_out):
            return [self.observe()]
        # Rewards of the scene's own, which must never show.
        last = self.observe(done=True, max_step_reached=not self.scene.result, reward=99)
        self.reset()
        return [last, self.observe(reward=-99)]

    def observe(self, **flags):
        state, (height, width) = self.scene.state, self.options.size
        gate = self.scene.gate
        parts = [state[name] for name in ("position", "axes", "velocity", "angular_velocity")]
        parts += [gate["origin"] + self.scene.settings.gate.target @ gate["axes"], gate["axes"]]
        parts += [state[name] for name in ("steps", "touching", "collided", "emerged")]
        parts += [
            gate["in_target_zone"],
            gate["in_miss_zone"],
            gate["shown"],
            np.zeros(self.options.extra_observations),
        ]
        vector = np.concatenate(parts, axis=None).tolist()
        first = self.options.channels == "first"
        camera = {"shape": (3, height, width) if first else (height, width, 3)}
        if self.options.uncompressed:
            # Whatever the shape says: in packages 3.0 and 4.0, `TensorShapeExtensions.Index` puts the channel last.
            pixels = self.scene.frame() / 255
            camera["float_data"] = {"data": pixels.ravel().tolist()}
        else:
            camera |= {"compression_type": 1, "compressed_data": self.scene.png()}
        observations = [camera, {"shape": [len(vector)], "float_data": {"data": vector}}]
        return {"id": self.episode, "observations": observations, **flags}
