"""A port of the scene to today's ML-Agents as a back end. It sends the true state, so `TaskEnv` runs the task."""

from collections.abc import Mapping

import numpy as np

from envs.settings import EnvSettings, UnityBackend
from envs.unity.current_player import VECTOR, CurrentPlayer, Report
from envs.unity.frames import Camera
from envs.unity.player import NAVIGATION, close_all
from sim.sensors.inertial import sense
from sim.twin import FRONT, Twin


class CurrentBackend:
    def __init__(self, settings: EnvSettings, num_envs: int, image_size: tuple[int, int] | None) -> None:
        assert isinstance(settings.backend, UnityBackend)
        self.num_envs, self.image_size, self._settings = num_envs, image_size, settings
        self._twin = Twin(settings, num_envs, image_size)  # it never steps or draws: it projects the gate's true box
        self.state, self.poses = self._twin.state, self._twin.poses
        self.named_boxes = self._twin.named_boxes
        self._pictures: list[bytes | np.ndarray] = [b""] * num_envs
        self._players = CurrentPlayer.launch(settings.backend, num_envs)
        self._cameras = [Camera(player, image_size) for player in self._players] if image_size else []

    def reset(self, mask: np.ndarray, seeds: np.ndarray, parameters: Mapping[str, float] = NAVIGATION) -> None:
        chosen = np.flatnonzero(mask).tolist()
        for i in chosen:
            self._players[i].restart(int(seeds[i]), parameters)
        for i in chosen:
            self._take(i, self._players[i].report())
            self._sense(i, np.zeros(3))

    def step(self, actions: np.ndarray, mask: np.ndarray) -> None:
        chosen = np.flatnonzero(mask).tolist()
        for i in chosen:
            self._players[i].act(actions[i])
        for i in chosen:
            self._advance(i, self._players[i])

    def render(self, mask: np.ndarray, camera: str = FRONT) -> np.ndarray:
        assert self.image_size
        frames = np.empty((mask.sum(), *self.image_size, 3), np.uint8)
        for row, i in enumerate(np.flatnonzero(mask)):
            frames[row] = frame = self._cameras[i].frame(self._pictures[i])
            self._cameras[i].watch(frame, self.state["sensors"][i])
        return frames

    def readings(self) -> dict[str, np.ndarray]:
        return {}

    def draws(self, mask: np.ndarray) -> dict[str, np.ndarray]:
        return self._twin.dynamics.draws(np.flatnonzero(mask))

    def close(self) -> None:
        close_all(self._players)

    def _advance(self, i: int, player: CurrentPlayer) -> None:
        scene, before, report = self._settings.scene, self.state[i].copy(), player.report()
        self._take(i, report)
        now, gate = self.state[i], self.poses[i, 0]
        steps = int(now["steps"] - before["steps"])
        if not report.done:
            player.check_size("physics steps to a decision (its Decision Period)", steps, scene.decision_steps)
        elif report.timed_out:  # the scene's own Max Step is a time-out too
            now["steps"] = max(now["steps"], self._settings.task.max_steps)
        elif not (now["emerged"] or gate["in_target_zone"] or gate["in_miss_zone"]):
            raise player.fault("ended an episode with none of emerged, in_target_zone and in_miss_zone set")
        change = now["axes"] @ now["velocity"] - before["axes"] @ before["velocity"]
        self._sense(i, change / (max(steps, 1) * scene.physics_step))

    def _take(self, i: int, report: Report) -> None:
        state, gate = self.state[i], self.poses[i, 0]
        for name in set(VECTOR.names or ()) - {"gate_target"}:
            (gate if name.startswith("gate_") else state)[name.removeprefix("gate_")] = report.vector[name]
        gate["origin"] = report.vector["gate_target"] - self._settings.gate.target @ gate["axes"]
        self._pictures[i] = report.picture

    def _sense(self, i: int, acceleration: np.ndarray) -> None:
        sense(self.state.view(np.recarray)[i], tuple(acceleration), self._settings.scene.pool.surface)
