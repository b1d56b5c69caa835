"""Evaluate a policy, in the scene that it was trained in unless overrides change it.

python -m agents.evaluate model=pretrained
python -m agents.evaluate model=runs/NAME episodes=2000 water.fog_density=[0.35,0.45]
python -m agents.evaluate model=pilot
python -m agents.evaluate model=pretrained backend=unity backend.build=PATH
"""

from typing import Any

from agents.settings import FOLDERS, EvaluateSettings, with_saved
from configs import command
from configs.compose import Primary, named_by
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
        restored = set(EnvSettings.model_fields) - {"backend"}
        if settings.backend.name == "unity" and settings.backend.protocol == "api7":
            restored.remove("reward")  # that scene has only its own
        scene = {name: model.settings.plain()[name] for name in restored}
        values = with_saved(values, primary.compose(resolve=False), scene, named_by(overrides))
        settings, controller = EvaluateSettings.checked(values), model.controller
    folder, metrics = evaluate(settings, controller)
    print(f"{headline(metrics)}\nsaved in {folder}")
    return metrics


if __name__ == "__main__":
    command.run(main, EVALUATE, __doc__, schema=EvaluateSettings)
