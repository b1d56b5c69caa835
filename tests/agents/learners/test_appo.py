import torch
from pytest import approx

from envs.workers.cluster import guarded_ray


def test_v_trace_bootstraps_across_a_cut():
    guarded_ray()
    from ray.rllib.algorithms.impala.torch.vtrace_torch_v2 import vtrace_torch

    from agents.learners.rllib_module import bootstrapped

    values, mask = torch.tensor([[1.0], [5.0]]), torch.tensor([[1.0], [0.0]])
    rewards = bootstrapped({"loss_mask": mask, "rewards": torch.tensor([[2.0], [0.0]])}, values)
    same = {"target_action_log_probs": 0 * mask, "behaviour_action_log_probs": 0 * mask}
    targets, _ = vtrace_torch(
        **same, discounts=0.9 * mask, rewards=rewards, values=values, bootstrap_values=torch.zeros(1)
    )
    assert targets[0].item() == approx(2 + 0.9 * 5)
