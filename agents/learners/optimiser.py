"""The optimiser that every learner uses."""

import torch

from agents.policy.network import Network
from agents.settings import Algo


def optimiser_of(network: Network, algo: Algo) -> torch.optim.Optimizer:
    if algo.optimiser == "rmsprop":
        return torch.optim.RMSprop(network.parameters(), algo.learning_rate, alpha=0.99, eps=1e-5, foreach=True)
    return torch.optim.Adam(network.parameters(), algo.learning_rate, eps=1e-5, fused=True)
