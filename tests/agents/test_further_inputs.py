"""A vehicle's further cameras and sensors, from training to the exported graph."""

import runpy
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from pytest import approx

from agents import evaluate, export, model_file
from agents.evaluation.policies import from_features, of_controller
from agents.policy.footprint import Footprint
from agents.policy.network import Network
from agents.training.env_factory import EnvFactory
from configs.schema import InputError
from envs.observation import Layout
from perception.runners import runner_of

EXAMPLE = Path(__file__).parents[2] / "examples/run_controller.py"
Autopilot = runpy.run_path(str(EXAMPLE))["Autopilot"]
DOWN = "vehicle.cameras=[{name:down,position:[0,0,0],rotation:[10,0,0],field_of_view:70,near:0.1}]"
DVL = "vehicle.sensors=[{kind:dvl}]"
BRIEFLY = "steps=1", "num_envs=2", "task.max_steps=30", "evaluation.episodes=1", "evaluation.final_episodes=1"

pytestmark = pytest.mark.xdist_group("further_inputs")


@pytest.fixture(scope="module")
def source(trained):
    """RDIR, since it has a memory of its own."""
    path = trained("vision=rdir", DOWN, DVL, *BRIEFLY) / "model.pt"
    model = model_file.load(path)
    model.controller.network.actor.linear.weight.data.normal_(0, 0.3)  # a new policy barely reacts to anything
    model_file.save(model, path)
    return path


@pytest.fixture(scope="module")
def graph(source, tmp_path_factory):
    return export.main(export.EXPORT, [f"model={source}", f"out={tmp_path_factory.mktemp('onnx')}"])


def test_training_evaluation_and_the_export_act_alike(source, graph):
    model, autopilot = model_file.load(source), Autopilot(str(graph))
    controller, settings = model.controller, model.settings.env
    runner = runner_of(controller.perception, torch.device("cpu"))
    bare, perceived = (EnvFactory(settings, controller.image_size, each)(1) for each in (None, runner))
    in_evaluation, in_training = of_controller(controller, 1).agent, from_features(controller.network, 1)
    seed = next(seed for seed in range(99) if perceived.reset(seed=seed)[0]["down_image/objects"].any())
    (seen, info), features = bare.reset(seed=seed), perceived.reset(seed=seed)[0]
    state, reset, envs = controller.initial_state(1), np.ones(1, bool), np.arange(1)
    for _ in range(5):
        further = {name: seen[name] for name in ("dvl", "down_image")}
        actions, after = controller.act(seen["image"], seen["sensors"], state, reset, **further)
        assert in_evaluation(seen, info, envs, reset) == approx(actions, abs=2e-4)
        assert in_training(features, info, envs, reset) == approx(actions, abs=2e-4)
        rows = {name: value[0] for name, value in further.items()}
        assert autopilot.act(seen["image"][0], seen["sensors"][0], reset[0], **rows) == approx(actions[0], abs=2e-4)
        for name, other in {"dvl": seen["dvl"] + 1, "down_image": 0 * seen["image"]}.items():
            changed, _ = controller.act(seen["image"], seen["sensors"], state, reset, **{**further, name: other})
            assert np.abs(changed - actions).max() > 1e-3
        (seen, _, ended, cut, info), features = bare.step(actions), perceived.step(actions)[0]
        state, reset = after, ended | cut


def test_the_graph_describes_casts_and_guards_them(graph, caplog, monkeypatch, capsys):
    autopilot, frame = Autopilot(str(graph)), np.zeros((96, 96, 3), np.uint8)
    assert autopilot.layout["down_image"]["field_of_view"] == 70
    assert [node.op_type for node in onnx.load(graph).graph.node if "down_image" in node.input] == ["Cast"]
    dvl = autopilot.reading("dvl", lock=1, altitude=np.inf, velocity_forward=3, velocity_up=2, velocity_right=1)
    assert dvl.tolist() == [1, 2, 3, np.inf, 1]
    assert not autopilot.act(frame, np.ones(10), True, down_image=frame, dvl=dvl).any()
    assert "stopped: altitude (m) is inf" in caplog.text
    monkeypatch.setattr("sys.argv", ["", str(graph)])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert capsys.readouterr().out.count("forward") == 5


def test_a_missing_or_unfit_input_is_refused_by_name(source, tmp_path):
    controller, frames = model_file.load(source).controller, np.zeros((1, 96, 96, 3), np.uint8)
    usual = frames, np.zeros((1, 10)), controller.initial_state(1), True
    with pytest.raises(InputError, match="are down_image, dvl, but it was given down_image"):
        controller.act(*usual, down_image=frames)
    with pytest.raises(InputError, match="down_image must be uint8"):
        controller.act(*usual, down_image=frames / 255, dvl=np.zeros((1, 5)))
    with pytest.raises(InputError, match="dvl must be finite"):
        controller.act(*usual, down_image=frames, dvl=np.full((1, 5), np.nan))
    with pytest.raises(InputError, match="trained with dvl, which this vehicle"):
        evaluate.main(evaluate.EVALUATE, [f"model={source}", "vehicle.sensors=[]", f"out={tmp_path}"])


def test_a_model_ignores_what_it_was_not_trained_with(tmp_path):
    common = "model=pretrained", "episodes=2", "video_episodes=0", "workers=0", "task.max_steps=100"
    plain = evaluate.main(evaluate.EVALUATE, [*common, f"out={tmp_path / 'a'}"])
    more = evaluate.main(evaluate.EVALUATE, [*common, DOWN, DVL, f"out={tmp_path / 'b'}"])
    assert more | {"decisions_per_second": 0} == plain | {"decisions_per_second": 0}


def test_the_memory_estimate_counts_them(source):
    model = model_file.load(source)
    perception = model.controller.perception
    plain = Footprint.of(perception, Network(perception.spaces, model.settings.policy, Layout()))
    more = Footprint.of(perception, model.controller.network).features - plain.features
    assert more == perception.spaces["objects"].low.nbytes + 4 * 5
