"""Perception and policy as one module: what is evaluated, exported and put on a vehicle."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from agents.policy.network import Network
from configs.schema import InputError
from envs.frame_size import check_view
from envs.settings import EnvSettings
from perception.base import Perception


class Controller(nn.Module):
    def __init__(self, perception: Perception, network: Network) -> None:
        super().__init__()
        self.perception, self.network = perception, network
        self.image_size, self.layout = perception.image_size, network.layout
        self._perception_state = perception.initial_state(1).shape[1]

    def initial_state(self, count: int) -> Tensor:
        """(count, S): the perception's memory of each camera, then the policy's."""
        policy = self.network.initial_state(count)
        seen = self.perception.initial_state(count).to(policy.device)
        return torch.cat([*[seen] * len(self.layout.cameras), policy], 1)

    def prepare_for(self, settings: EnvSettings) -> None:
        """Look for this task's props, and refuse a vehicle that cannot give what the model was trained with."""
        self.layout.check_given_by(settings)
        check_view(self.image_size, settings.aspect, "the model's")
        self.perception.aim(settings)

    def done(self, state: Tensor) -> np.ndarray | None:
        """(N,) the probability that the task is finished, from the state after `act`; None if it never learnt that."""
        return state[:, -1].cpu().numpy() if self.network.estimator else None

    def forward(
        self, frames: Tensor, sensors: Tensor, state: Tensor, reset: Tensor, *further: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`further` is in the order of `layout.further`.

        A row that meets a NaN or an infinity anywhere gets actions of 0, and keeps the memory that it had. Clamps and
        ReLUs turn such a value into an ordinary one, so the actions alone would not show it.
        """
        layout, size = self.layout, self._perception_state
        given = {"image": frames, "sensors": sensors, **dict(zip(layout.further, further, strict=True))}
        has_memory = _finite(state)
        before = torch.where(has_memory & ~reset[:, None], state, self.initial_state(1))
        observation, memories = {key: given[key] for key in layout.readings}, []
        for at, camera in enumerate(layout.cameras):
            features, seen = self.perception(given[camera], before[:, at * size : (at + 1) * size], reset)
            observation |= {layout.feature_key(camera, name): value for name, value in features.items()}
            memories.append(seen)
        actions, remembered = self.network.act(observation, before[:, len(memories) * size :], reset)
        after = torch.cat([*memories, remembered], 1)
        floats = [each.flatten(1) for each in observation.values() if each.is_floating_point()]
        sound = (has_memory | reset[:, None]) & _finite(torch.cat([*floats, actions, after], 1))
        return torch.where(sound, actions, 0.0), torch.where(sound, after, before)

    @torch.no_grad()
    def act(
        self, frames: ArrayLike, sensors: ArrayLike, state: Tensor, reset: ArrayLike, **by_name: ArrayLike
    ) -> tuple[np.ndarray, Tensor]:
        """One decision for N vehicles.

        Args:
            frames: uint8 RGB (N, height, width, 3), of `image_size`.
            sensors: (N, 10), as in the env's observation.
            state: From `initial_state`, or from the last call.
            reset: (N,), true at the first decision of an episode.
            by_name: The vehicle's further cameras and sensors, under their keys in the env's observation.

        Returns:
            Actions (N, 4) in [-1, 1], and the next state.
        """
        count, further = len(state), self.layout.further
        if by_name.keys() != set(further):
            wanted, got = (", ".join(names) or "none" for names in (further, by_name))
            raise InputError(f"this controller's further inputs are {wanted}, but it was given {got}")
        given = {"frames": frames, "sensors": sensors, **{name: by_name[name] for name in further}}
        arrays = [self._checked(name, values, count) for name, values in given.items()]
        reset = np.broadcast_to(np.asarray(reset, bool), count)
        if not (np.isfinite(state.cpu().numpy()).all(1) | reset).all():
            raise InputError("state must be finite numbers, from initial_state or from the last call")
        starts, pixels, readings, *others = (
            torch.from_numpy(np.require(each, None, ["C", "W"])).to(state.device) for each in (reset, *arrays)
        )
        actions, state = self(pixels, readings, state, starts, *others)
        return actions.cpu().numpy(), state

    def _checked(self, name: str, values: ArrayLike, count: int) -> np.ndarray:
        if fields := self.layout.readings.get(name):
            readings = np.asarray(values, np.float32)
            if readings.shape != (count, len(fields)) or not np.isfinite(readings).all():
                raise InputError(f"{name} must be finite numbers of shape {(count, len(fields))}")
            return readings
        frames = np.asarray(values)
        if self.image_size and (frames.shape != (wanted := (count, *self.image_size, 3)) or frames.dtype != np.uint8):
            raise InputError(f"{name} must be uint8 of shape {wanted}, not {frames.dtype} of shape {frames.shape}")
        return frames


def _finite(values: Tensor) -> Tensor:
    """(N, 1) from (N, D). NaN fails any comparison, and every ONNX runtime has these operators."""
    return (values.abs() < torch.inf).float().amin(1, keepdim=True) > 0
