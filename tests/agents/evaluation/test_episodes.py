import numpy as np
from pytest import approx

from agents.evaluation.episodes import Episode, run_episodes, summary, wilson
from agents.training.env_factory import EnvFactory
from envs.make import env_settings


def test_short_episodes_are_not_over_counted():
    def agent(observation, info, envs, starts):  # env 0 surfaces at once, env 1 idles
        return np.outer(envs == 0, [0, 0, 1, 0])

    results = run_episodes(EnvFactory(env_settings(["task.max_steps=500"]), None)(2), agent, 7, seed=0)
    metrics = results.metrics()
    assert (metrics["emergence"], metrics["timeout"], metrics["episodes"]) == (4 / 7, 3 / 7, 7)


def test_the_metrics_by_hand():
    episodes = [Episode(0, 0, "success", 10, {}, 20, True), Episode(1, 0, "timeout", 2, {}, 400, False)]
    metrics = summary(episodes)
    assert [metrics[key] for key in ("success", "timeout", "collision", "mean_reward", "mean_length")] == [
        0.5,
        0.5,
        0.5,
        6,
        210,
    ]
    assert wilson(81, 263) == approx((0.2553, 0.3662), abs=1e-4)  # Newcombe (1998), table II
    assert wilson(0, 20) == approx((0, 0.1611), abs=1e-4)
