"""Runs that really learn. Each threshold lies well below what several seeds gave."""

import json

import numpy as np

SHORT = ["num_envs=128", "steps=100000", "task.max_steps=1500", "evaluation.episodes=1"]


def success(folder):
    return json.loads((folder / "metrics.json").read_text())["success"]


def test_a_policy_learns_from_the_camera_what_a_blind_one_cannot(trained):
    quick = "algo.rollout=8", "algo.minibatches=4", "algo.gamma=0.96", "task.max_steps=1000"
    steady = "algo.learning_rate=1.2e-3", "algo.final_learning_rate_share=0.3"  # the usual rate needs larger batches
    camera, blind = (
        success(trained(*SHORT, *quick, *steady, f"vision={vision}", "evaluation.final_episodes=100"))
        for vision in ("basic", "none")
    )
    assert camera > blind + 0.25


def test_a_policy_learns_to_pass_through_the_gate(trained):
    near = "task=pass", "teacher=false", "scene.approach.distance=[3,4]", "algo.rollout=16", "algo.minibatches=2"
    assert success(trained(*SHORT, *near, "vision=oracle", "evaluation.final_episodes=100")) > 0.5  # blind, none passes


def test_a_short_run_of_a2c_learns_to_stay_under_and_earn_reward(trained):
    folder = trained(*SHORT, "vision=oracle", "algo=a2c", "steps=150000", "evaluation.final_episodes=1")
    rewards = np.genfromtxt(folder / "curve.csv", delimiter=",", names=True)["mean_reward"]
    assert rewards[0] < -7
    assert rewards[-20:].mean() > -3
