"""The twin, one physics step at a time and by the clock, with an autopilot and a camera on its sockets."""

import time
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agents.simulation.autopilot import COMPONENT, SYSTEM, Autopilot
from agents.simulation.settings import SimulateSettings
from agents.simulation.stream import Stream
from agents.vehicle.ardusub import Mode, connect
from envs.batch import Arrays, check_shape
from envs.settings import EnvSettings
from envs.task_env import TaskEnv
from envs.tasks.outcomes import Outcome
from sim.sensors.inertial import INERTIAL
from sim.twin import Twin
from sim.vehicles import Rov

FASTEST_TURN = 10.0  # rad/s, more than any parameters ask for
COAST = 3.0  # s after a success, in which a policy can tell that it is done
TAKEOVER = 1.0  # s for which a person keeps Manual
SINKING = 0.8  # of its buoyancy
MOST_LAG = 1.0  # s that it may fall behind the clock and still catch up
LONGEST_PAUSE = 0.15  # s between two pictures while it does


class Moment(NamedTuple):
    seconds: float | None  # since arming, before which it is None
    action: np.ndarray  # (1, 4) that the sticks stood for, as a policy's
    sensors: np.ndarray  # (1, 10)
    info: Arrays

    @property
    def outcome(self) -> Outcome:
        return Outcome.SUCCESS if self.info["done"][0] else Outcome(self.info["outcome"][0])


class SimulatedVehicle:
    def __init__(self, settings: SimulateSettings) -> None:
        assert isinstance(settings.vehicle, Rov)
        self._settings, self._yaw_rate = settings, settings.vehicle.autopilot.yaw_rate
        values = {name: value for name, value in settings.model_dump().items() if name in EnvSettings.model_fields}
        values["scene"]["decision_steps"], values["vehicle"]["autopilot"]["yaw_rate"] = 1, FASTEST_TURN
        world = EnvSettings.checked(values).coasting(COAST)
        self._twin = Twin(world, 1, check_shape(1, settings.picture_size), camera_faults=True)
        self._twin.image_size = None  # or the env would draw at every step
        self._env = TaskEnv(self._twin, world)
        self._env.reset(seed=0)
        self._env.step(np.zeros((1, 4)))  # compiling takes a while, so it comes before the clock starts
        self._picture = self._twin.render()[0]
        self._stream = Stream(settings.video, settings.picture_size, settings.fps)
        self._link = connect(settings.mavlink, SYSTEM, COMPONENT)
        self.autopilot = Autopilot(self._link, settings.parameters, settings.firmware)
        self._boot, self._now, self._next_picture = time.monotonic(), 0.0, 0.0
        self.most_lag = 0.0  # s by which the twin has been behind the clock while it flew

    def episode(self, seed: int) -> Iterator[Moment]:
        """A diver holds it at the start until it is armed. It is then an env's episode, which disarming also ends."""
        settings, pilot, twin = self._settings, self.autopilot, self._twin
        pilot.disarm("A new episode")
        still = np.zeros((1, 4))
        (observation, info), start = self._env.reset(seed=seed), twin.state.copy()
        random = np.random.default_rng(seed)
        lost = random.uniform(*settings.camera.faults(settings.vehicle.camera_faults).dropout)
        while not pilot.armed:
            self._exchange(observation["sensors"], settings.faults.at(0), random.random() < lost)
            yield Moment(None, still, observation["sensors"], info)
            observation, _, terminated, truncated, info = self._env.step(still)
            for name in ("position", "axes", "velocity", "angular_velocity"):
                twin.state[name] = start[name]
            if terminated or truncated:
                self._env.reset(seed=seed)

        (observation, info), rov = self._env.reset(seed=seed), twin.dynamics.rovs
        lift = rov["lift"].copy()
        # The twin counts its delay in decisions, and here each of those is one step.
        orders = deque([still[0]] * (int(rov["delay"][0]) * settings.scene.decision_steps))
        rov["delay"], steps, ended = 0, 0, False
        while True:
            seconds = steps * settings.scene.physics_step
            faults = settings.faults.at(seconds)
            self._take_over(seconds)
            demand = pilot.demand(INERTIAL.read(observation["sensors"][0], "depth"), info["velocity"][0, 1])
            yield Moment(seconds, demand[None] / (1, 1, 1, self._yaw_rate), observation["sensors"], info)
            if ended:
                return
            orders.append(demand / (1, 1, 1, FASTEST_TURN))
            rov["lift"] = lift * (SINKING if "sinking" in faults else 1)
            observation, _, terminated, truncated, info = self._env.step(orders.popleft()[None])
            lag = self._exchange(observation["sensors"], faults, random.random() < lost)
            steps, ended, self.most_lag = (
                steps + 1,
                bool(terminated or truncated or not pilot.armed),
                max(self.most_lag, lag),
            )

    def close(self) -> None:
        self._stream.close()
        self._link.close()

    def _take_over(self, seconds: float) -> None:
        if (begins := self._settings.faults.takeover) is not None:
            for at, mode in ((begins, Mode.MANUAL), (begins + TAKEOVER, Mode.STABILIZE)):
                if 0 <= seconds - at < self._settings.scene.physics_step:
                    self.autopilot.mode = mode

    def _exchange(self, sensors: np.ndarray, faults: set[str], loses_picture: bool) -> float:
        """Wait for this step's time, and talk to the world. Returns how far behind the clock that was."""
        settings = self._settings
        self._now += settings.scene.physics_step
        lag = time.monotonic() - self._boot - self._now
        time.sleep(max(-lag, 0))
        self._boot += lag if lag > MOST_LAG else 0
        readings = {field.name: value for field, value in zip(INERTIAL, sensors[0].tolist(), strict=True)}
        self.autopilot.update(self._now, readings, faults)
        if self._now >= self._next_picture:
            self._next_picture += 1 / settings.fps
            if not loses_picture and "video_lost" not in faults:
                # A machine that is too slow sends fewer pictures, and keeps the physics on time.
                self._next_picture = max(self._next_picture, self._now + min(lag, LONGEST_PAUSE))
                self._picture = self._picture if "video_frozen" in faults else self._twin.render()[0]
                self._stream.send(self._picture * np.uint8(0) if "video_black" in faults else self._picture, self._now)
        return lag
