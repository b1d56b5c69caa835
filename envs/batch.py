"""What every batched env here shares: spaces, seeding, action checks and the shape of results.

These envs never reset by themselves (`envs.autoreset` adds that). A finished env stays as it is, at no cost and with
no reward, until `reset(options={"reset_mask": mask})` restarts it.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from configs.memory import require_memory
from configs.schema import ImageSize, InputError, Settings
from envs.observation import Layout
from envs.settings import NumEnvs
from envs.tasks.outcomes import Outcome
from sim.world import World

Arrays = dict[str, Any]  # one row per env under each key; a value may be such a dictionary itself
Step = tuple[Arrays, np.ndarray, np.ndarray, np.ndarray, Arrays]
ResetSeed = int | Sequence[int] | None

ACTIONS = ("forward", "right", "up", "yaw")
RENDER_MODES = ["rgb_array"]
MAX_FRAME_BYTES = 2**31  # for one step of a batch
# Peaks, as measured on the twin.
RENDERER_BYTES_PER_PIXEL = 76
WORKER_BYTES = 100 * 2**20  # before it has any envs
ENV_BYTES = 4096
FRAME_COPIES = 4  # the latest frames, those before them, those of restarted envs, and the merger of two of these
SPACE_COPIES = 8  # while a batched space is built; half of them stay


class _Shape(Settings):
    num_envs: NumEnvs
    image_size: ImageSize | None


def check_shape(num_envs: int, image_size: Sequence[int] | None, cameras: int = 1) -> tuple[int, int] | None:
    """Refuse a batch that is past the limits or too large for this machine, and return `image_size` as a tuple."""
    size = _Shape.checked({"num_envs": num_envs, "image_size": image_size}).image_size
    if size and num_envs * cameras * size[0] * size[1] * 3 > MAX_FRAME_BYTES:
        raise InputError(f"num_envs={num_envs} at {size[0]} × {size[1]} px is past the limit of 2 GiB of frames a step")
    require_memory(
        batch_bytes(num_envs, size, cameras=cameras),
        f"num_envs={num_envs}{f' at {size[0]} × {size[1]} px' if size else ''}",
        "lower num_envs or the image size",
    )
    return size


def batch_bytes(num_envs: int, image_size: tuple[int, int] | None, workers: int = 0, cameras: int = 1) -> int:
    """About the most memory that a batch takes, in this process or shared among `workers` on this machine."""
    pixels, workers = cameras * math.prod(image_size or [0]), min(workers, num_envs)
    renderers = max(workers, 1) * pixels * RENDERER_BYTES_PER_PIXEL
    return renderers + workers * WORKER_BYTES + num_envs * (ENV_BYTES + FRAME_COPIES * 3 * pixels)


def action_space() -> spaces.Box:
    return spaces.Box(-1.0, 1.0, (len(ACTIONS),), np.float32)


class LazySpaces(VectorEnv):
    """Builds the batched spaces on first use: the bounds of a batch of frames take four times the frames' memory."""

    def __getattr__(self, name: str) -> Any:
        if name not in ("observation_space", "action_space"):
            raise AttributeError(f"{type(self).__name__} has no attribute {name}")
        single = getattr(self, f"single_{name}")
        size = SPACE_COPIES * self.num_envs * spaces.flatdim(single)
        require_memory(size, f"the {name} of {self.num_envs} envs", f"use single_{name}")
        setattr(self, name, batch_space(single, self.num_envs))
        return getattr(self, name)


class BatchEnv(LazySpaces):
    """Subclasses supply `_restart` and `_advance`."""

    max_episode_steps: int | None = None  # Gymnasium's time limit, in decisions, besides the task's own

    def __init__(self, num_envs: int, image_size: Sequence[int] | None, world: World) -> None:
        self.image_size = check_shape(num_envs, image_size, len(world.cameras))
        self.num_envs, self.layout = num_envs, Layout.of(world)
        self.single_observation_space, self.single_action_space = self.layout.space(self.image_size), action_space()
        self.metadata = {
            "autoreset_mode": AutoresetMode.DISABLED,
            "render_modes": RENDER_MODES,
            "render_fps": 1 / world.scene.decision_interval,
        }
        self._shown: Arrays = {}  # the latest observation
        self._running = np.zeros(num_envs, bool)
        self._decisions = np.zeros(num_envs, int)  # of each env's episode
        self._cut = np.zeros(num_envs, bool)  # by `max_episode_steps`
        self._seeds: np.ndarray | None = None  # of each env's latest episode

    def reset(self, *, seed: ResetSeed = None, options: Mapping[str, Any] | None = None) -> tuple[Arrays, Arrays]:
        """Env i takes `seed + i`, and its later episodes follow from that alone."""
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise InputError(f"reset_mask must be a boolean array of shape ({self.num_envs},)")
        if self._seeds is None:
            if not mask.all():
                raise ResetNeeded("reset every env once before using reset_mask")
            self._seeds = np.random.default_rng().integers(2**64, size=self.num_envs, dtype=np.uint64)
        if seed is not None:
            spread = [
                np.random.SeedSequence(each).generate_state(1, np.uint64)[0] for each in per_env(seed, self.num_envs)
            ]
            self._seeds[mask] = np.array(spread)[mask]
        self._seeds += mask
        self._running = still_running(self._running, mask, options)
        self._decisions[mask], self._cut[mask] = 0, False
        self._shown, info = self._restart(mask, self._seeds)
        return self._shown, self._with_cuts(info)

    def step(self, actions: Any) -> Step:
        if self._seeds is None:
            raise ResetNeeded("call reset before step")
        result = self._advance(checked_actions(actions, self.num_envs), self._running)
        if self.max_episode_steps:
            self._decisions += self._running
            cut = self._running & ~result[2] & (self._decisions >= self.max_episode_steps)
            self._cut |= cut
            result = *result[:3], result[3] | cut, self._with_cuts(result[4])
        self._shown, self._running = result[0], self._running & ~(result[2] | result[3])
        return result

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode and not self.image_size:  # not refused sooner, since SB3 asks every env for this mode
            raise InputError("there is nothing to render with image_size=None")
        return tuple(self._shown["image"]) if self.render_mode else None

    def _with_cuts(self, info: Arrays) -> Arrays:
        if not self._cut.any():
            return info
        return {**info, "outcome": np.where(self._cut, Outcome.TIMEOUT.value, info["outcome"])}

    def _restart(self, mask: np.ndarray, seeds: np.ndarray) -> tuple[Arrays, Arrays]:
        """Start the masked envs' next episodes, and return the whole batch's observation and info."""
        raise NotImplementedError

    def _advance(self, actions: np.ndarray, running: np.ndarray) -> Step:
        """Step the running envs. The others repeat their observation and info, with no reward and no end."""
        raise NotImplementedError


def still_running(running: np.ndarray, restarted: np.ndarray, options: Mapping[str, Any] | None) -> np.ndarray:
    """The envs that step after a reset. Those in the option `rest_mask` are not needed, and rest from the start."""
    return (running | restarted) & ~(options or {}).get("rest_mask", np.False_)


def per_env(seed: int | Sequence[int], num_envs: int) -> list[int]:
    seeds = [int(seed) + i for i in range(num_envs)] if isinstance(seed, int | np.integer) else list(seed)
    if len(seeds) != num_envs or min(seeds) < 0:
        raise InputError(f"seed must be one non-negative integer, or one for each of the {num_envs} envs")
    return seeds


def checked_actions(actions: Any, num_envs: int) -> np.ndarray:
    """The actions, clipped to [-1, 1]."""
    actions = np.asarray(actions, np.float64)
    if actions.shape != (num_envs, len(ACTIONS)):
        raise InputError(f"actions must have shape ({num_envs}, {len(ACTIONS)}), not {actions.shape}")
    if not np.isfinite(actions).all():
        env = np.argwhere(~np.isfinite(actions))[0, 0]
        raise InputError(f"the action of env {env} is NaN or infinite: {actions[env]}")
    return actions.clip(-1.0, 1.0)


def rows(arrays: Arrays, index: Any) -> Arrays:
    return {key: rows(value, index) if isinstance(value, dict) else value[index] for key, value in arrays.items()}


def with_rows(old: np.ndarray, mask: np.ndarray, new: np.ndarray) -> np.ndarray:
    """`old` with the masked rows replaced by `new`. It is left intact, since a caller may still hold it."""
    if len(new) == len(mask):
        return new
    if 2 * len(new) < len(mask):
        merged = old.copy()
    else:  # frames are large enough for it to matter that few rows are written twice
        merged, kept = np.empty_like(old), (~mask).nonzero()
        merged[kept] = old[kept]
    merged[mask.nonzero()] = new
    return merged
