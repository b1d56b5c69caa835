"""`model=servo`, the controller that a team would write by hand: search, then PID on the detector's box.

It has the frames, the sensors, and what the descriptions say of the camera and of the prop's size and usual depth.
"""

import math
from typing import NamedTuple

import numpy as np

from configs.schema import InputError
from envs.batch import ACTIONS, Arrays
from envs.settings import EnvSettings
from envs.tasks.hold import Hold
from envs.tasks.passage import Pass
from perception.trained import DetectorExits
from sim.physics.bodies import corners_of, solids_of
from sim.sensors.inertial import INERTIAL

SHALLOWEST = 0.4  # m
FURTHEST = 12.0  # m that a box is taken to be away
FACING = 0.3  # rad off its heading within which it drives on
EDGE = 0.48  # of the frame, from its middle: a box that reaches further is cut off


class Gains(NamedTuple):
    """From a random search over `task=pass water=ocean`, with the BlueROV2 and a 32 kg vehicle."""

    confidence: float = 0.5  # of a box that is believed
    search: float = 0.5  # the yaw action
    patience: float = 3.0  # s without a box, after which it searches again
    belief: float = 0.3  # the share of each box that goes into the heading and the distance
    trend: float = 0.13  # and into the depth and the skew
    yaw: float = 1.1  # for each radian
    surge: float = 0.36
    heave: float = 0.55  # for each metre
    damping: float = 0.7  # s, of the heave
    sway: float = 0.1  # for each metre that it has drifted across its line of sight
    leak: float = 0.15  # 1/s, of that drift
    settling: float = 1.8  # s of facing the box before any of it counts
    squaring: float = 0.26  # the sway for each radian of skew
    caution: float = 0.55  # how much each radian of skew slows it
    fill: float = 0.92  # the box's share of the frame at which it stops looking, and dashes at full thrust
    dash: float = 5.0  # s that this lasts, for each metre to go
    smoothing: float = 0.2  # the share of an action that stays


_MEMORY = np.dtype(
    [
        *((name, float) for name in ("heading", "depth", "distance")),  # to keep, and to go
        *((name, float) for name in ("unseen", "facing", "dashing")),  # s: the first two so far, and the last to come
        *((name, float) for name in ("drift", "skew", "mean_heading", "slope", "last_depth", "climb")),
        ("actions", float, len(ACTIONS)),
    ]
)


def servo_perception(settings: EnvSettings, weights: str | None) -> DetectorExits:
    """That of `vision=bbox`. It refuses a task that the servo cannot fly."""
    if len(settings.task.stages) > 1:
        raise InputError(f"the servo flies one stage, and task={settings.task.name} has {len(settings.task.stages)}")
    shipped = "pretrained-field" if settings.water.optics or settings.reward.passage else "pretrained"
    perception = DetectorExits(weights or shipped, ["box"])
    perception = perception.in_shape(settings.aspect) if settings.aspect else perception
    perception.aim(settings)
    return perception.requires_grad_(False).eval()


class Servo:
    """An `Agent` for observations that have a `box`, from frames of `image_size`."""

    def __init__(self, settings: EnvSettings, image_size: tuple[int, int], num_envs: int) -> None:
        (stage,), camera, self.gains = settings.task.stages, settings.camera, Gains()
        _, _, prop, placement = next(each for each in settings.placed if each.name == stage.prop)
        solids = solids_of(prop)
        corners, radii = corners_of(solids)[..., :2], solids["radius"][:, None]
        low, high = (corners - radii).min((0, 1)), (corners + radii).max((0, 1))
        self._size, self._aim = high - low, -(low + high) / 2  # the aim is right and up from the middle of the box
        if isinstance(stage, Pass):
            ways = stage.constants(prop, settings)
            self._aim += ways["aims"][0]
            # A box does not tell from which side a gate is seen, so it aims aside only if the middle is barred.
            self._aim[0] *= abs(self._aim[0]) > ways["rooms"][0, 0]
        self._station = stage.distance - camera.position[2] if isinstance(stage, Hold) else None
        self._usual_depth = settings.scene.pool.surface - placement.position[1] - prop.target[1]
        self._view = 2 * math.tan(math.radians(camera.field_of_view / 2)) * np.divide(image_size[::-1], image_size[1])
        self._camera, self._interval = camera, settings.scene.decision_interval
        self._memory = np.zeros(num_envs, _MEMORY)

    def __call__(self, observation: Arrays, info: Arrays, envs: np.ndarray, starts: np.ndarray) -> np.ndarray:
        memory, gains, sensors = self._memory[envs], self.gains, observation["sensors"]
        yaw, depth = np.radians(INERTIAL.read(sensors, "yaw")), INERTIAL.read(sensors, "depth")
        memory[starts], memory["unseen"][starts], memory["last_depth"][starts] = 0, np.inf, depth[starts]
        memory["climb"] += ((memory["last_depth"] - depth) / self._interval - memory["climb"]) / 2
        memory["last_depth"] = depth
        self._look(memory, observation["box"], sensors)

        dashing, turn = memory["dashing"] > 0, _wrapped(memory["heading"] - yaw)
        tracking = dashing | (memory["unseen"] <= gains.patience)
        pace = np.exp(-gains.caution * memory["skew"]) * (np.abs(turn) < FACING)
        pace *= 1 if self._station is None else np.clip(memory["distance"] - self._station, -1, 1)
        squaring = gains.squaring * np.sign(memory["slope"]) * memory["skew"] * ~dashing
        rise = depth - np.maximum(np.where(tracking, memory["depth"], self._usual_depth), SHALLOWEST)
        wanted = (
            np.where(dashing, 1, gains.surge * pace) * tracking,
            (gains.sway * memory["drift"] + squaring) * tracking,
            gains.heave * (rise - gains.damping * memory["climb"]),
            np.where(tracking, gains.yaw * turn, gains.search),
        )
        memory["actions"] += ((1 - gains.smoothing) * (np.clip(wanted, -1, 1) - memory["actions"].T)).T
        self._memory[envs] = memory
        return memory["actions"]

    def _look(self, memory: np.ndarray, box: np.ndarray, sensors: np.ndarray) -> None:
        """Bring what it believes of the prop up to date."""
        gains, camera, interval = self.gains, self._camera, self._interval
        confidence, off_centre, size = box[:, 0], box[:, 1:3] - 0.5, np.maximum(box[:, 3:], 1e-3)
        pitch, yaw = np.radians(INERTIAL.read(sensors, "pitch", "yaw") + camera.rotation[:2]).T
        # By its width and by its height. Seen askew or cut off by the frame, a prop looks further away than it is.
        distances = self._size / (size * self._view)
        distance, (right, down) = np.minimum(distances.min(1), FURTHEST), (off_centre * self._view).T
        depth = INERTIAL.read(sensors, "depth") - camera.position[1] + distance * (down + pitch) - self._aim[1]

        memory["dashing"] -= interval
        looking = memory["dashing"] <= 0
        seen, lost = looking & (confidence > gains.confidence), looking & (memory["unseen"] > gains.patience)
        facing = (np.abs(_wrapped(memory["heading"] - yaw)) < FACING) & ~lost
        memory["unseen"] = np.where(seen, 0, memory["unseen"] + interval)
        memory["facing"] = (memory["facing"] + interval) * facing
        belief, settled = seen * np.where(lost, 1, gains.belief), memory["facing"] > gains.settling
        swing = belief * _wrapped(yaw + np.arctan(right) - memory["heading"])
        memory["heading"] += swing
        memory["distance"] += belief * (distance - memory["distance"])
        memory["depth"][lost] = self._usual_depth
        memory["depth"] += seen * facing * gains.trend * (depth - memory["depth"])
        memory["drift"] = (memory["drift"] * (1 - gains.leak * interval * looking) + swing * distance) * settled

        # A narrow box tells how far off the prop's axis it is. Its slope against the heading tells to which side.
        whole = (np.abs(off_centre) + size / 2 < EDGE).all(1)
        skew, trend = np.arccos(distance / distances[:, 0]) * whole, seen * np.where(settled, gains.trend, 1)
        memory["slope"] += (
            seen * settled * whole * (skew - memory["skew"]) * (memory["heading"] - memory["mean_heading"])
        )
        memory["skew"] += trend * (skew - memory["skew"])
        memory["mean_heading"] += trend * (memory["heading"] - memory["mean_heading"])

        close = seen & settled & (size.max(1) > gains.fill) & (self._station is None)
        memory["heading"] += close * np.arctan2(self._aim[0], memory["distance"])
        memory["dashing"] = np.where(close, gains.dash * memory["distance"], memory["dashing"])


def _wrapped(angles: np.ndarray) -> np.ndarray:
    return (angles + np.pi) % (2 * np.pi) - np.pi
