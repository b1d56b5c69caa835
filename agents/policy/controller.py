"""Perception and policy as one module: what is evaluated, exported and put on a vehicle."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from agents.policy.network import Network
from configs.schema import InputError
from perception.base import Perception
from sim.sensors.inertial import INERTIAL


class Controller(nn.Module):
    def __init__(self, perception: Perception, network: Network) -> None:
        super().__init__()
        self.perception, self.network = perception, network
        self.image_size = perception.image_size
        self._perception_state = perception.initial_state(1).shape[1]

    def initial_state(self, count: int) -> Tensor:
        """(count, S): the perception's memory, then the policy's."""
        policy = self.network.initial_state(count)
        return torch.cat([self.perception.initial_state(count).to(policy.device), policy], 1)

    def forward(self, frames: Tensor, sensors: Tensor, state: Tensor, reset: Tensor) -> tuple[Tensor, Tensor]:
        """A row that meets a NaN or an infinity anywhere gets actions of 0, and keeps the memory that it had.

        Clamps and ReLUs turn such a value into an ordinary one, so the actions alone would not show it.
        """
        has_memory = _finite(state)
        before = torch.where(has_memory & ~reset[:, None], state, self.initial_state(1))
        seen, remembered = before[:, : self._perception_state], before[:, self._perception_state :]
        features, seen = self.perception(frames, seen, reset)
        actions, remembered = self.network.act({"sensors": sensors, **features}, remembered, reset)
        after = torch.cat([seen, remembered], 1)
        floats = [each.flatten(1) for each in features.values() if each.is_floating_point()]
        sound = (has_memory | reset[:, None]) & _finite(torch.cat([sensors, *floats, actions, after], 1))
        return torch.where(sound, actions, 0.0), torch.where(sound, after, before)

    @torch.no_grad()
    def act(self, frames: ArrayLike, sensors: ArrayLike, state: Tensor, reset: ArrayLike) -> tuple[np.ndarray, Tensor]:
        """One decision for N vehicles.

        Args:
            frames: uint8 RGB (N, height, width, 3), of `image_size`.
            sensors: (N, 10), as in the env's observation.
            state: From `initial_state`, or from the last call.
            reset: (N,), true at the first decision of an episode.

        Returns:
            Actions (N, 4) in [-1, 1], and the next state.
        """
        frames, sensors, count = np.asarray(frames), np.asarray(sensors, np.float32), len(state)
        if self.image_size and (frames.shape != (count, *self.image_size, 3) or frames.dtype != np.uint8):
            wanted = (count, *self.image_size, 3)
            raise InputError(f"frames must be uint8 of shape {wanted}, not {frames.dtype} of shape {frames.shape}")
        if sensors.shape != (count, len(INERTIAL)) or not np.isfinite(sensors).all():
            raise InputError(f"sensors must be finite numbers of shape {(count, len(INERTIAL))}")
        reset = np.broadcast_to(np.asarray(reset, bool), count)
        if not (np.isfinite(state.cpu().numpy()).all(1) | reset).all():
            raise InputError("state must be finite numbers, from initial_state or from the last call")
        arrays = frames, sensors, reset
        pixels, readings, starts = (
            torch.from_numpy(np.require(each, None, ["C", "W"])).to(state.device) for each in arrays
        )
        actions, state = self(pixels, readings, state, starts)
        return actions.cpu().numpy(), state


def _finite(values: Tensor) -> Tensor:
    """(N, 1) from (N, D). NaN fails any comparison, and every ONNX runtime has these operators."""
    return (values.abs() < torch.inf).float().amin(1, keepdim=True) > 0
