import json
import shutil
from pathlib import Path

import pytest

from agents import evaluate, model_file


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


@pytest.mark.parametrize("vision", ["none", "conv-bb-fc", "raw", "rdir"])
def test_a_model_file_works_when_copied_alone(trained, tmp_path, vision):
    folder = trained(f"vision={vision}", "water.fog_density=[0.1,0.1]", "steps=1")
    reported = metrics(folder)
    shutil.move(folder / "model.pt", tmp_path / "alone.pt")
    assert "_target_" not in str(model_file.read(tmp_path / "alone.pt")["config"])
    overrides = [f"model={tmp_path / 'alone.pt'}", f"out={tmp_path / 'out'}", "episodes=4", "video_episodes=0"]
    again = evaluate.main(evaluate.EVALUATE, overrides)
    assert again["mean_reward"] == pytest.approx(reported["mean_reward"], abs=1e-3)
    assert again["success_by_fog_density"][0]["from"] == 0.1


def test_the_weights_travel_inside_the_model_file(trained, tmp_path):
    shutil.copy(Path(model_file.__file__).parents[1] / "representations/weights/pretrained.pt", tmp_path / "mine.pt")
    folder = trained("vision=bbox", f"vision.weights={tmp_path / 'mine.pt'}")
    (tmp_path / "mine.pt").unlink()
    assert model_file.load(folder).controller.image_size == (96, 96)
