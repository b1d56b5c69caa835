"""The optimiser and its learning-rate schedule."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from representations.training.settings import Optimiser

MIN_MATRIX = 16  # layers with fewer outputs, such as heads, are left to Adam


class Muon(torch.optim.Optimizer):
    """Momentum whose step is made nearly orthogonal (Jordan et al., 2024), scaled to share Adam's learning rate.

    torch.optim.Muon takes only matrices, and most weights here are convolution kernels.
    """

    MOMENTUM = 0.9
    QUINTIC = (3.4445, -4.7750, 2.0315)  # five rounds of it take every singular value close to 1

    def __init__(self, weights: Iterable[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": 0.0, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                gradient = weight.grad.flatten(1)
                if not (state := self.state[weight]):
                    state["momentum"] = torch.zeros_like(gradient)
                ahead = gradient.lerp(state["momentum"].lerp_(gradient, 1 - self.MOMENTUM), self.MOMENTUM)
                size = group["lr"] * 0.2 * max(ahead.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(self._orthogonal(ahead).reshape(weight.shape), alpha=size)

    def _orthogonal(self, matrix: Tensor) -> Tensor:
        if matrix.shape[0] > matrix.shape[1]:
            return self._orthogonal(matrix.T).T
        a, b, c = self.QUINTIC
        matrix = (matrix / (matrix.norm() + 1e-12)).to(self.dtype)
        for _ in range(5):
            gram = matrix @ matrix.T
            matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
        return matrix


class Optimisers:
    """Muon for the hidden layers' weights, unless Adam is chosen for everything, and AdamW for the rest."""

    def __init__(self, model: nn.Module, settings: Optimiser, dtype: torch.dtype) -> None:
        self.settings = settings
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        matrices: list[Tensor] = []
        rest: list[Tensor] = []
        for weight in self.weights:
            hidden = settings.name == "muon" and weight.ndim > 1 and min(weight.shape[:2]) >= MIN_MATRIX
            (matrices if hidden else rest).append(weight)
        groups = [
            {"params": [weight for weight in rest if weight.ndim > 1], "weight_decay": settings.weight_decay},
            {"params": [weight for weight in rest if weight.ndim <= 1], "weight_decay": 0.0},
        ]
        self.parts: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups, betas=(0.9, 0.99), foreach=True)]
        if matrices:
            self.parts.append(Muon(matrices, settings.weight_decay, dtype))

    def step(self, peak_rate: float, step: int, steps: int) -> None:
        """Apply and clear the gradients. The rate ramps up, holds, and falls linearly towards zero."""
        rising = (step + 1) / max(1.0, self.settings.ramp * steps)
        falling = (steps - step) / max(1.0, self.settings.decay * steps)
        nn.utils.clip_grad_norm_(self.weights, self.settings.max_gradient, foreach=True)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = peak_rate * min(1.0, rising, falling)
            part.step()
            part.zero_grad()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self.parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)
