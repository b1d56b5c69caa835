"""What the two protocols' stand-ins share: their arguments, their line to Python, and the twin."""

import argparse
import io
import os
import signal
import time
from functools import cached_property

import grpc
import numpy as np
from PIL import Image


class Quit(Exception):
    """Python said goodbye, or went away."""


def parser_for(port_flag):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument(port_flag, dest="port", type=int, required=True)
    parser.add_argument("--size", type=int, nargs=2, default=(416, 416), metavar=("HEIGHT", "WIDTH"))
    parser.add_argument("--max-step", type=int, default=4000, help="the scene's own limit, in physics steps")
    parser.add_argument("--brain", default="AgentLearningBrain")
    parser.add_argument("--actions", type=int, default=4)
    parser.add_argument("--extra-observations", type=int, default=0)
    parser.add_argument("--version")
    parser.add_argument("--frames", choices=("live", "blank", "frozen", "garbled"), default="live")
    parser.add_argument("--crash-at", type=int, metavar="EXCHANGE", help="counted from 0")
    parser.add_argument("--hang-at", type=int, metavar="EXCHANGE")
    parser.add_argument("--stubborn", action="store_true", help="never quit")
    return parser


class Line:
    def __init__(self, options, method, message):
        self._options, self._message, self._count = options, message, 0
        self._channel = grpc.insecure_channel(
            f"127.0.0.1:{options.port}", [("grpc.enable_http_proxy", 0), ("grpc.initial_reconnect_backoff_ms", 100)]
        )
        self._call = self._channel.unary_unary(method, message.SerializeToString, message.FromString)

    def exchange(self, **output):
        if self._count == self._options.crash_at:
            print("Segmentation fault in the stand-in", flush=True)
            os.kill(os.getpid(), signal.SIGKILL)
        if self._count == self._options.hang_at:
            time.sleep(600)
        self._count += 1
        request = self._message(header={"status": 200}, unity_output=output)
        try:
            reply = self._call(request, wait_for_ready=self._count == 1, timeout=30 if self._count == 1 else None)
        except grpc.RpcError:
            reply = self._message()
        if reply.header.status != 200:
            self._channel.close()
            time.sleep(600 * self._options.stubborn)
            raise Quit
        return reply.unity_input


class Scene:
    """One twin. It is built on first use, so that a player that is only greeted never waits for numba."""

    def __init__(self, options):
        self._options, self._first_frame = options, None

    @cached_property
    def settings(self):
        from envs.make import env_settings

        return env_settings()

    @cached_property
    def twin(self):
        from sim.twin import Twin

        return Twin(self.settings, 1, tuple(self._options.size))

    @cached_property
    def _judges(self):
        from envs.tasks.referee import Referee
        from envs.tasks.thesis_rewards import ThesisReward

        return Referee(self.settings, self.twin.state, self.twin.poses), ThesisReward(self.settings)

    @property
    def state(self):
        return self.twin.state[0]

    @property
    def gate(self):
        return self.twin.poses[0, 0]

    @property
    def result(self):
        """The scene's code for how the episode has ended, or 0."""
        return 1 if self.state["emerged"] else 2 if self.gate["in_miss_zone"] else 3 * int(self.gate["in_target_zone"])

    def step(self, action):
        """The reward of one decision."""
        (referee, reward), stepped = self._judges, np.ones(1, bool)
        if self.state["steps"] == 0:
            referee.restart(stepped)
        self.twin.step([action])
        referee.judge(stepped)
        return float(reward(self.twin.state, self.twin.poses, referee.progress, stepped)[0][0])

    def stage(self, seed, parameters):
        self.twin.stage([seed], bool(parameters["EnableNoise"]), bool(parameters["Positive"]))

    def frame(self):
        frame = self.twin.render()[0]
        if self._first_frame is None:
            self._first_frame = frame
        return {"blank": np.full_like(frame, 205), "frozen": self._first_frame}.get(self._options.frames, frame)

    def png(self):
        return png_of(self.frame())[: 60 if self._options.frames == "garbled" else None]


def png_of(frame):
    """Uncompressed, which is quick to write and makes messages larger than Unity's."""
    file = io.BytesIO()
    Image.fromarray(frame).save(file, "PNG", compress_level=0)
    return file.getvalue()
