import json

import numpy as np
import onnx
import pytest
import torch
from pytest import approx

from agents import export, model_file, train
from agents.learners.replay import Replay
from agents.settings import TRAIN, TrainSettings
from configs.schema import InputError
from perception.onnx_forward import session_of

TAUGHT = "task=pass", "policy.memory=16", "policy.layers=[16]", "algo.rollout=8", "imitation.critic_updates=1"


def settings(*options):
    return TrainSettings.checked(TRAIN.compose(options))


@pytest.mark.parametrize(
    ("options", "taught"),
    [
        ("", False),
        ("task=pass", True),
        ("task=pass teacher=false", False),
        ("teacher=true", True),
        ("task=pass algo=appo", False),
    ],
)
def test_field_tasks_are_taught_and_the_main_job_is_not(options, taught):
    chosen = settings(*options.split())
    assert (chosen.teacher, chosen.imitation is not None, chosen.policy.estimates) == (taught,) * 3


def test_a_teacher_is_refused_where_it_cannot_fly():
    with pytest.raises(InputError, match="teacher=true needs"):
        settings("task=pass", "algo=appo", "teacher=true")


def test_the_replay_keeps_the_latest_rollouts_whole_and_hides_the_one_being_written():
    replay, envs = Replay(rollout=3, most_bytes=3 * 3 * 2 * 8, most_rollouts=100), torch.arange(2)
    for number in range(6):
        for step in range(3):
            replay.write(step, {"mark": 100 * number + 10 * envs + step}, (100 * number + 10 * envs)[:, None])
        if number < 5:
            replay.finish_rollout()
    steps, memories = replay.sample(200, np.random.default_rng(0))
    assert (steps["mark"].view(200, 3) == memories + torch.arange(3)).all()
    assert set(memories.flatten().tolist()) == {200, 210, 300, 310, 400, 410}


def test_a_student_learns_to_pass_smoothly_from_the_true_box(trained):
    sizes = "num_envs=64", "steps=60000", "task.max_steps=1500", "policy.memory=32", "policy.layers=[32]"
    run = trained("task=pass", "vision=oracle", "scene.approach.distance=[3,5]", *sizes, "evaluation.episodes=1")
    assert json.loads((run / "metrics.json").read_text())["success"] > 0.6


def test_a_seed_gives_the_same_student_and_a_run_resumes_in_either_phase(trained):
    first, again = (trained(*TAUGHT, "vision=none", "imitation.share=0.5") for _ in range(2))
    weights = [model_file.read(run / "last.pt")["policy"] for run in (first, again)]
    assert all(torch.equal(weights[0][name], weights[1][name]) for name in weights[0])
    for steps, reinforced in ((640, 6), (2048, 22)):  # the second goes back to imitating until 1,024
        train.main(TRAIN, [f"resume={first}", f"steps={steps}"])
        learner = model_file.read(first / "last.pt")["training"]["learner"]
        assert (learner["decisions"], learner["reinforced"]) == (steps, reinforced)


def test_once_done_it_holds_still_until_a_reset_in_torch_and_in_the_graph(trained, tmp_path):
    model = model_file.load(trained(*TAUGHT, "vision=none", "steps=64"))
    controller, sensors, frames = model.controller, np.ones((3, 10), np.float32), np.zeros((3, 0))
    state, reset = controller.initial_state(3), np.array([False, False, True])
    state[1:, -1] = 0.8
    actions, after = controller.act(frames, sensors, state, reset)
    assert actions.any(1).tolist() == [True, False, True]
    assert (controller.done(after) > 0.5).tolist() == [False, True, False]

    model_file.save(model, tmp_path / "model.pt")
    path = export.main(export.EXPORT, [f"model={tmp_path / 'model.pt'}", f"out={tmp_path / 'onnx'}"])
    assert [each.name for each in onnx.load(path).graph.output] == ["actions", "next_state", "done"]
    given = {"sensors": sensors, "state": state.numpy(), "reset": reset}
    exported, done = session_of(path.read_bytes()).run(["actions", "done"], given)
    assert (exported, done) == (approx(actions, abs=1e-6), approx(controller.done(after), abs=1e-6))
