"""The public TRANSDEC scene, as ML-Agents 0.7 presents it."""

import time
import uuid
from contextlib import suppress
from pathlib import Path

import numpy as np

from envs.unity.api7_messages import UnityMessage
from tests.unity.stand_in.scene import Line, Quit, Scene, parser_for, png_of

RESET = 1


def play(argv=None):
    parser = parser_for("--port")
    parser.add_argument("--seed", type=int, help="fly the episodes of a twin env with this seed; the real scene cannot")
    parser.add_argument("--folder", type=Path, default=Path(), help="the working folder")
    parser.add_argument("--csv", choices=("plain", "every-reset", "none", "short", "garbled"), default="plain")
    parser.add_argument("--terminal-rewards", action="store_true", help="as a rebuild that does not clear them")
    parser.add_argument("--end-on-reset", action="store_true", help="surface in the step before each forced reset")
    parser.add_argument("--buoyant", action="store_true", help="rise, whatever the action")
    player = Player(parser.parse_known_args(argv)[0])
    with suppress(Quit):
        player.run()
    player.write_results()


class Player:
    def __init__(self, options):
        self.options, self.scene, self.rows = options, Scene(options), []
        self.seed = int(np.random.SeedSequence(options.seed).generate_state(1, np.uint64)[0])
        self.parameters, self.started = {}, False
        self.velocities, self.observed = np.zeros(6), time.perf_counter()
        self.bottom = png_of(np.full((*options.size, 3), (90, 60, 30), np.uint8))

    def run(self):
        options = self.options
        line = Line(options, "/communicator_objects.UnityToExternal/Exchange", UnityMessage)
        brain = {
            "vector_observation_size": 19 + options.extra_observations,
            "num_stacked_vector_observations": 1,
            "vector_action_size": [options.actions],
            "camera_resolutions": [{"height": options.size[0], "width": options.size[1]}] * 2,
            "vector_action_space_type": 1,
            "brain_name": options.brain,
            "is_training": True,
        }
        academy = {"name": "Academy", "version": options.version or "API-7", "brain_parameters": [brain]}
        line.exchange(rl_initialization_output=academy)
        order = line.exchange().rl_input
        while True:
            if order.command == RESET:
                self.parameters |= order.environment_parameters.float_parameters
                flags = {"done": options.end_on_reset and self.started}
                self.reset(result=int(flags["done"]))
            else:
                flags = self.act(list(order.agent_actions[options.brain].value[0].vector_actions))
            order = line.exchange(
                rl_output={"agentInfos": {options.brain: {"value": [self.observe() | flags]}}}
            ).rl_input

    def next_seed(self):
        self.seed = (self.seed + 1) % 2**64
        return self.seed

    def reset(self, result):
        if self.started:
            self.rows.append((int(self.scene.state["collided"]), result))
        self.started = True
        self.scene.twin.reset(None, [self.next_seed()])

    def act(self, action):
        scene, state = self.scene, self.scene.state
        if self.parameters.get("CollectData"):
            scene.stage(self.next_seed(), self.parameters)
            if self.seed % 5:
                return {}
            self.reset(result=2)  # some staged poses touch the miss slab
            return {"done": True}
        reward, result = scene.step([0, 0, 1, 0] if self.options.buoyant else action), scene.result
        timed_out = bool(state["steps"] > self.options.max_step)  # one decision late
        if not (result or timed_out):
            return {"reward": reward}
        self.reset(result)  # before reporting, which also clears the reward
        return {"done": True, "max_step_reached": timed_out, "reward": reward * self.options.terminal_rewards}

    def observe(self):
        state, vector = self.scene.state, np.zeros(19 + self.options.extra_observations)
        # Accelerations are per second of wall-clock time, and know nothing of resets.
        velocities, now = np.append(state["axes"] @ state["velocity"], state["sensors"][3:6]), time.perf_counter()
        vector[:6] = (velocities - self.velocities) / (now - self.observed)
        self.velocities, self.observed = velocities, now
        vector[6:10], vector[14] = state["sensors"][6:], self.parameters.get("Positive", 1)
        if self.parameters.get("CollectData") and vector[14]:
            centre, size = self.scene.twin.boxes().where[0, 0].reshape(2, 2) * self.options.size[::-1]
            # The real box is not cut to the window, so a gate that is out of view still has one.
            vector[10:14] = [*(centre - size / 2), *(centre + size / 2)] if size.any() else [-90, 10, -20, 50]
        return {"stacked_vector_observation": vector.tolist(), "visual_observations": [self.scene.png(), self.bottom]}

    def write_results(self):
        style, path = self.options.csv, self.options.folder / f"{uuid.uuid4()}.csv"
        rows = [f"{hit},{result}\r\n" for hit, result in self.rows if result or style == "every-reset"]
        if style == "every-reset":  # as another revision of the scene does, which does not make the folder
            path = path.parent / "csv" / path.name
        if style != "none":
            path.write_bytes("".join({"short": rows[1:], "garbled": ["hit;result", *rows]}.get(style, rows)).encode())
