import csv

import numpy as np
from pytest import approx

from agents import evaluate
from agents.evaluation import runner
from agents.evaluation.policies import Candidate, piloted


def test_done_is_timed_against_the_success_at_which_everything_else_ends(tmp_path, monkeypatch):
    def evaluated(name):
        options = ["model=pilot", "task=pass", f"out={tmp_path / name}", "episodes=8", "num_envs=4", "video_episodes=0"]
        metrics = evaluate.main(evaluate.EVALUATE, options) | {"decisions_per_second": None}
        return metrics, list(csv.reader((tmp_path / name / "trajectories.csv").read_text().splitlines()))

    plain, flights = evaluated("plain")
    since = np.zeros(4)  # s from the success to the latest decision

    def agent(observation, info, envs, starts):
        since[envs] = np.where(info["done"], since[envs] + 0.2, -0.2)
        return piloted(observation, info, envs, starts)

    raised_after = np.array([-1, 0, 1.7, 2.1])
    monkeypatch.setattr(
        runner, "Candidate", lambda _: Candidate(agent, None, lambda envs: (since >= raised_after)[envs])
    )
    assert evaluated("coasting") == ({**plain, "done_in_time": approx(0.5), "done_early": approx(0.25)}, flights)


def test_only_a_policy_that_has_learnt_it_is_measured(trained, tmp_path):
    for teacher in (True, False):
        run = trained("task=pass", "vision=none", f"teacher={teacher}")
        options = [f"model={run}", f"out={tmp_path / str(teacher)}", "episodes=2", "video_episodes=0"]
        assert evaluate.main(evaluate.EVALUATE, options).get("done_early") == (0 if teacher else None)
