import runpy
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from agents import export, model_file
from agents.training.env_factory import EnvFactory
from envs.make import env_settings
from envs.pilot import pilot

Autopilot = runpy.run_path(str(Path(__file__).parents[2] / "examples/run_controller.py"))["Autopilot"]


@pytest.mark.parametrize("vision", ["bbox", "basic", "conv", "rdir"])
def test_the_exported_controller_acts_as_the_model_does(trained, tmp_path, vision):
    model, source = model_file.load(trained(f"vision={vision}", "steps=1")), tmp_path / "lively.pt"
    model.controller.network.actor.linear.weight.data.normal_(0, 0.3)  # a new policy barely reacts to anything
    model_file.save(model, source)
    graph = export.main(export.EXPORT, [f"model={source}", f"out={tmp_path}"])
    autopilot = Autopilot(str(graph))
    controller = model_file.load(source).controller
    env, state = EnvFactory(env_settings(), controller.image_size)(1), controller.initial_state(1)
    (observation, info), reset, resets, flown = env.reset(seed=0), np.ones(1, bool), 0, []
    for _ in range(200):
        actions, state = controller.act(observation["image"], observation["sensors"], state, reset)
        assert autopilot.act(observation["image"][0], observation["sensors"][0], reset[0]) == approx(
            actions[0], abs=2e-4
        )
        observation, _, reset, _, info = env.step(pilot(observation, info))
        resets, flown = resets + reset[0], [*flown, actions]
    assert resets > 1
    assert np.std(flown, 0).max() > 0.01


def test_the_example_says_why_it_stopped(tmp_path, caplog):
    autopilot = Autopilot(str(export.main(export.EXPORT, ["model=pretrained", f"out={tmp_path}"])))
    frame, sensors = np.zeros((96, 96, 3), np.uint8), np.ones(10)
    assert autopilot.act(frame, sensors, True).all()
    assert not caplog.text
    assert not autopilot.act(frame, [*sensors[:9], np.nan], False).any()
    assert "stopped: depth (m) is nan" in caplog.text
