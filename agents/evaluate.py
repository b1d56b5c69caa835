"""Evaluate a policy, in the scene that it was trained in unless overrides change it.

python -m agents.evaluate model=pretrained
python -m agents.evaluate model=runs/NAME episodes=2000 water.fog_density=[0.35,0.45]
python -m agents.evaluate model=pilot
"""

from typing import Any

from agents.settings import FOLDERS, EvaluateSettings, with_saved
from configs import command
from configs.compose import Primary
from envs.settings import EnvSettings

EVALUATE = Primary("evaluate", FOLDERS)


def main(primary: Primary, overrides: list[str]) -> dict[str, Any]:
    values = primary.compose(overrides)
    settings, controller = EvaluateSettings.checked(values), None

    from agents import model_file
    from agents.episodes import headline
    from agents.evaluation import evaluate

    if settings.model != "pilot":
        model = model_file.load(settings.model, primary)
        # Never the back end: a model file must not be able to name a program to run.
        scene = {name: model.settings.plain()[name] for name in EnvSettings.model_fields if name != "backend"}
        settings, controller = EvaluateSettings.checked(with_saved(values, scene, overrides)), model.controller
    folder, metrics = evaluate(settings, controller)
    print(f"{headline(metrics)}\nsaved in {folder}")
    return metrics


if __name__ == "__main__":
    command.run(main, EVALUATE, __doc__)
