import pytest
import torch

from agents import evaluate, model_file, train
from agents.settings import TRAIN, TrainSettings
from configs import command


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("broken")
    (folder / "cut.pt").write_bytes(model_file.SHIPPED["pretrained"].read_bytes()[:20_000])
    contents = dict(model_file.read(model_file.SHIPPED["pretrained"]))
    torch.save({**contents, "version": 99}, folder / "future.pt")
    torch.save({**contents, "policy": {**contents["policy"], "log_std": torch.zeros(7)}}, folder / "unfit.pt")
    return folder


@pytest.mark.parametrize(
    ("module", "arguments", "message"),
    [
        (train, "vision=sonar", "unknown option vision=sonar; choose from basic"),
        (train, "vision=null", "unknown option vision=null"),
        (train, "vision.exits=null", "vision.exits"),
        (train, "vision=conv vision.image_size=null", "image_size"),
        (train, "vision._target_=perception.plain.Oracle", "belongs to the option"),
        (train, "hydra.run.dir=x", "out= chooses"),
        (train, "-m seed=interval(0,1)", "cannot sweep"),
        (train, "-m num_envs=4,0", "num_envs=0"),
        (train, "step=5", "unknown option 'step'"),
        (train, "num_envs=0", "num_envs=0"),
        (train, "num_envs=100000", "65536"),
        (train, "num_envs=60000 algo.rollout=4096", "GiB of memory"),
        (train, "device=cuda:99", "not available"),
        (train, "vision.weights=null", "needs vision.weights"),
        (train, "preset=thesis", "needs vision.weights"),
        (train, "vision.weights={broken}/cut.pt", "cut off"),
        (train, "vision.weights={broken}/unfit.pt", "not a detector"),
        (train, "algo=appo workers=0", "Ray workers"),
        (evaluate, "episodes=5", "model= is required"),
        (evaluate, "model={broken}/absent.pt", "no model file"),
        (evaluate, "model={broken}/cut.pt", "cut off"),
        (evaluate, "model={broken}/unfit.pt", "do not fit"),
        (evaluate, "model={broken}/future.pt", "version 99"),
    ],
)
def test_bad_input_gets_one_line_before_workers_start(
    module, arguments, message, broken, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("agents.training.env_factory.ray_session", lambda *args: pytest.fail("workers started"))
    root_config, schema = (TRAIN, TrainSettings) if module is train else (evaluate.EVALUATE, None)
    with pytest.raises(SystemExit, match="2"):
        command.run(
            module.main, root_config, "", [*arguments.format(broken=broken).split(), f"out={tmp_path / 'out'}"], schema
        )
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()
