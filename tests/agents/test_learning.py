import json

import numpy as np

SHORT = ["vision=oracle", "num_envs=128", "steps=150000", "task.max_steps=1500", "evaluation.episodes=32"]


def test_a_short_run_learns_to_arrive(trained):
    metrics = json.loads((trained(*SHORT, "evaluation.final_episodes=200") / "metrics.json").read_text())
    assert metrics["success"] > 0.4  # an untrained policy never arrives


def test_a_short_run_of_a2c_learns_to_stay_under_and_earn_reward(trained):
    folder = trained(*SHORT, "algo=a2c", "evaluation.final_episodes=1")
    rewards = np.genfromtxt(folder / "curve.csv", delimiter=",", names=True)["mean_reward"]
    assert rewards[0] < -7
    assert rewards[-20:].mean() > -3
