import csv
from dataclasses import replace

import numpy as np
import pytest

from agents import evaluate, model_file, train
from agents.evaluation.episodes import Episode, _settled
from agents.settings import TRAIN, TrainSettings
from agents.training.env_factory import Purpose, env_seed
from configs.schema import InputError
from envs.tasks.outcomes import Outcome
from envs.unity.api7_results import Ending
from representations import generate
from representations.datasets.folder import read_folder

FULL = (96, 96)  # the shipped policy's frames


def evaluated(out, *overrides):
    metrics = evaluate.main(evaluate.EVALUATE, [f"out={out}", "video_episodes=0", "device=cpu", *overrides])
    with (out / "episodes.csv").open() as file:
        return metrics, [row["outcome"] for row in csv.DictReader(file)]


def test_the_shipped_policy_flies_the_twins_episodes(editor, protocol, tmp_path):
    common = "model=pretrained", "episodes=3"
    player = editor(protocol, "--seed", env_seed(0, Purpose.EVALUATION), size=FULL)
    ours, outcomes = evaluated(tmp_path / "unity", *common, *player)
    theirs, true_outcomes = evaluated(tmp_path / "twin", *common, "num_envs=1")
    assert outcomes == true_outcomes
    assert (ours["success"], ours["collision"]) == (theirs["success"], theirs["collision"])
    if protocol == "current":
        assert ours["mean_reward"] == pytest.approx(theirs["mean_reward"], abs=0.5)


@pytest.mark.xdist_group("ray")
def test_training_on_workers_ends_with_outcomes_from_the_csv(built, tmp_path):
    brief = "workers=2", "vision=none", "steps=64", "algo.rollout=32", "task.max_steps=300", "device=cpu"
    metrics = train.main(TRAIN, [*built("api7", "--buoyant"), *brief, f"out={tmp_path / 'run'}"])
    assert [metrics[name] for name in ("success", "emergence", "miss", "timeout", "episodes")] == [0, 1, 0, 0, 4]


def test_endings_are_paired_from_the_last_backwards():
    episodes = [Episode(env, number, "unknown", 0, {}, 1, None) for env in (0, 1) for number in (0, 1)]
    success, miss = Ending(Outcome.SUCCESS, False), Ending(Outcome.MISS, True)
    # Env 0 has a past. Env 1 lost its worker in its third episode, and flew two more on the next.
    settled = _settled(
        [*episodes, episodes[-1]._replace(number=3)], [2, 5], [[[miss, success, miss]], [[success, miss]]]
    )
    assert [each.outcome for each in settled] == ["success", "miss", "unknown", "unknown", "success"]
    assert [each.collided for each in settled] == [False, True, None, None, False]
    assert _settled(episodes, [2, 2], [[[miss, miss]], None]) == episodes


def test_a_missing_csv_is_a_warning_and_no_guess(built, tmp_path, caplog):
    player = built("api7", "--csv", "none", "--seed", 0, size=FULL)
    metrics, outcomes = evaluated(tmp_path / "out", *player, "model=pretrained", "episodes=1", "workers=0")
    assert (metrics["success"], metrics["miss"], outcomes) == (None, None, ["unknown"])
    assert "wrote no CSV" in caplog.text


@pytest.mark.parametrize(
    ("overrides", "envs", "workers"),
    [([], 1, 0), (["backend.build=x"], 12, 12), (["backend.build=x", "workers=3", "protocol=current"], 3, 3)],
)
def test_each_worker_gets_one_player(overrides, envs, workers):
    settings = TrainSettings.checked(TRAIN.compose(["backend=unity", *overrides]))
    assert (settings.num_envs, settings.workers) == (envs, workers)


@pytest.mark.parametrize(
    ("command", "overrides", "reason"),
    [
        (train, ["reward=velocity"], "computes reward=complex itself.*reward=velocity"),
        (train, ["reward.fatal=-3"], "other constants"),
        (train, ["vehicle=bluerov2"], "needs backend=twin"),
        (train, ["vision=oracle"], "vision=oracle.*does not send"),
        (train, ["backend.build=absent"], "no Unity build at"),
        (train, ["backend.build=null", "num_envs=2"], "editor is one env"),
        (train, ["num_envs=384"], "limit of 256"),
        (evaluate, ["model=pilot"], "the pilot need"),
        (evaluate, ["model=pretrained", "reward=position"], "reward=position"),
    ],
)
def test_refusals_come_before_any_worker_or_folder(built, tmp_path, monkeypatch, command, overrides, reason):
    monkeypatch.setattr("agents.training.env_factory.ray_session", None)
    root_config = TRAIN if command is train else evaluate.EVALUATE
    with pytest.raises(InputError, match=reason):
        command.main(root_config, [*built("api7"), f"out={tmp_path / 'out'}", *overrides])
    assert not (tmp_path / "out").exists()


def test_a_model_file_cannot_name_the_program_to_run(editor, tmp_path):
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    program.chmod(0o755)
    model = model_file.load("pretrained")
    elsewhere = TrainSettings.checked(TRAIN.compose(["backend=unity", f"backend.build={program}", "reward=velocity"]))
    settings = model.settings.model_copy(update={"backend": elsewhere.backend, "reward": elsewhere.reward})
    model_file.save(replace(model, settings=settings), tmp_path / "model.pt")
    # Its reward, which the API-7 scene cannot compute, does not stand in the way either.
    metrics, _ = evaluated(tmp_path / "out", f"model={tmp_path}", "episodes=1", *editor("api7", size=FULL))
    assert metrics["episodes"] == 1
    assert not (tmp_path / "ran").exists()


def test_generated_boxes_lie_on_the_gate(editor, protocol, tmp_path):
    sizes = "dataset.train=32", "dataset.val=0", "dataset.test=0", "dataset.image_size=[48,64]"
    out = generate.main(
        generate.ROOT_CONFIG, [*editor(protocol, "--seed", 0, size=(128, 128)), *sizes, f"out={tmp_path}/set"]
    )
    dataset = read_folder(out)
    frames = list(dataset.splits["train"].frames())
    assert (dataset.classes, len(frames)) == (("gate",), 32)
    assert not any(len(frame.labels.boxes) for frame in frames[1::2])
    assert sum(len(frame.labels.boxes) for frame in frames[::2]) >= 14
    # With no other objects about, the sharpest dip in green, which is the gate's, must be inside the box.
    inside = []
    for image, labels in frames[::4]:
        green = image[..., 1].astype(float)
        dips = np.minimum(green[:, :-4], green[:, 4:]) - green[:, 2:-2]
        row, column = np.unravel_index(dips.argmax(), dips.shape)
        point = (column + 2.5) / 64, (row + 0.5) / 48
        inside += [(np.abs(point - box[:2]) < box[2:] / 2 + 0.03).all() for box in labels.boxes]
    assert np.mean(inside) >= 0.75


def test_generating_blank_frames_gives_a_warning(editor, protocol, tmp_path, caplog):
    sizes = "dataset.train=16", "dataset.val=0", "dataset.test=0", "dataset.image_size=[24,32]"
    generate.main(generate.ROOT_CONFIG, [*editor(protocol, "--frames", "blank"), *sizes, f"out={tmp_path}/set"])
    assert "sends blank frames" in caplog.text


def test_generating_flights_is_refused(built, tmp_path):
    with pytest.raises(InputError, match="staged stills only"):
        generate.main(generate.ROOT_CONFIG, [*built("api7"), "dataset.flight_share=0.5", f"out={tmp_path}/set"])
