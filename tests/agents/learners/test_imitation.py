import json

import numpy as np
import onnx
import pytest
import torch
from pytest import approx

from agents import export, model_file, train
from agents.learners.replay import Replay
from agents.policy.network import Memory
from agents.settings import TRAIN, TrainSettings
from agents.training.env_factory import EnvFactory
from agents.training.history import WithHistory
from configs.schema import InputError
from envs.teacher import Teacher
from perception.onnx_forward import session_of
from perception.runners import runner_of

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


def test_the_replay_starts_sequences_with_their_episodes_and_hides_the_rollout_being_written():
    """Env 0 begins an episode at every fifth step, and env 1 never again. Four rollouts of three steps are readable."""
    replay = Replay(rollout=3, most_bytes=4 * 3 * 2 * 9, most_rollouts=100)
    for time in range(21):
        marks = torch.tensor([time, 100 + time])
        replay.write({"mark": marks}, np.array([time % 5 == 0, time == 0]), marks[:, None])
        if time % 3 == 2 and time < 20:
            replay.finish_rollout()
    steps, memories = replay.sample(500, 4, np.random.default_rng(0))
    marks, starts = steps["mark"].view(500, 4), steps["starts"].view(500, 4)
    assert (marks.diff() == 1).all()
    assert set(marks[:, 0].tolist()) == {6, 9, 10, 12, 106, 109, 112}
    assert (starts[:, 0] | (memories[:, 0] == marks[:, 0])).all()


def test_a_student_learns_to_pass_smoothly_from_the_true_box(trained):
    sizes = "num_envs=64", "steps=60000", "task.max_steps=1500", "policy.memory=32", "policy.layers=[32]"
    run = trained("task=pass", "vision=oracle", "scene.approach.distance=[3,5]", *sizes, "evaluation.episodes=1")
    assert json.loads((run / "metrics.json").read_text())["success"] > 0.6


def test_a_seed_gives_the_same_student_and_a_run_resumes_in_either_phase(trained):
    first, again = (trained(*TAUGHT, "vision=none", "imitation.share=0.5") for _ in range(2))
    weights = [model_file.read(run / "last.pt")["policy"] for run in (first, again)]
    assert all(torch.equal(weights[0][name], weights[1][name]) for name in weights[0])
    for steps, reinforced in ((640, 6), (2048, 16)):  # the second goes back to imitating until 1,024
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


def test_training_and_flying_give_the_network_the_same_history(trained):
    model = model_file.load(trained(*TAUGHT, "vision=none", "steps=64", "task.max_steps=50"))
    network, env = model.controller.network, WithHistory(EnvFactory(model.settings.env, None)(3))
    network.actor.linear.weight.data *= 100
    (observation, _), starts = env.reset(seed=0), torch.ones(3, dtype=torch.bool)
    state, memory = network.initial_state(3), Memory(*torch.zeros(2, 1, 3, 16))
    with torch.no_grad():
        for _ in range(12):
            seen = {name: torch.as_tensor(each) for name, each in observation.items()}
            trained_on, memory = network.actor(network.fusion(seen), memory, starts)
            flown, state = network.act({"sensors": seen["sensors"]}, state, starts)
            assert flown.numpy() == approx(trained_on.clamp(-1, 1).numpy(), abs=1e-5)
            observation, _, terminated, truncated, _ = env.step(flown.numpy())
            starts = torch.as_tensor(terminated | truncated)


def test_a_first_reading_that_is_not_sound_only_delays_the_start(trained):
    controller = model_file.load(trained(*TAUGHT, "vision=none", "steps=64")).controller
    frames, sensors, fresh = torch.zeros(1, 0), torch.full((1, 10), 2.0), controller.initial_state(1)
    _, after_nan = controller(frames, sensors * torch.nan, fresh, torch.tensor([True]))
    late, prompt = (
        controller(frames, sensors, after_nan, torch.tensor([False])),
        controller(frames, sensors, fresh, torch.tensor([True])),
    )
    assert all(map(torch.equal, late, prompt))


def test_a_run_that_is_resumed_after_its_imitation_goes_on_rehearsing(trained):
    run = trained(*TAUGHT, "vision=none", "imitation.share=0.5")
    before = model_file.read(run / "last.pt")["policy"]["estimator.weight"]
    train.main(TRAIN, [f"resume={run}", "steps=640"])
    assert not torch.equal(before, model_file.read(run / "last.pt")["policy"]["estimator.weight"])


def test_the_shipped_students_bottleneck_tells_from_one_frame_where_the_gate_is():
    model = model_file.load("pretrained-pass")
    network, perception, cpu = model.controller.network, model.controller.perception, torch.device("cpu")
    env = WithHistory(EnvFactory(model.settings.env, perception.image_size, runner_of(perception, cpu))(200))
    observation, info = env.reset(seed=0)
    taught = Teacher(200, 0.2)(observation, info, np.ones(200, bool)).sighting
    prepared = network.prepare({name: torch.as_tensor(each) for name, each in observation.items()}, torch.float32)
    code, in_sight = network.fuse(prepared, torch.float32).code.detach().numpy(), taught[:, -1] > 0
    assert ((code[:, 4] > 0.5) == in_sight).mean() > 0.9
    assert np.median(np.abs(code[in_sight, 0] - taught[in_sight, 0])) < 0.2 * taught[in_sight, 0].std()
