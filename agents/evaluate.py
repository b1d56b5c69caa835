"""Evaluate a policy, in the scene that it was trained in unless overrides change it.

python -m agents.evaluate model=pretrained
python -m agents.evaluate model=runs/NAME episodes=2000 water.fog_density=[0.35,0.45]
python -m agents.evaluate model=runs/NAME robustness=true episodes=200
python -m agents.evaluate model=servo task=pass vehicle=bluerov2 water=ocean
python -m agents.evaluate model=pilot
python -m agents.evaluate model=pretrained backend=unity backend.build=PATH
"""

from collections.abc import Sequence
from typing import Any

from agents.settings import FOLDERS, EvaluateSettings
from configs import command
from configs.compose import RootConfig, key_of
from configs.saved import restore
from envs.settings import EnvSettings
from envs.tasks.settings import Task

SCRIPTED = ("pilot", "servo")
# Never the back end: a model file must not be able to name a program to run.
RESTORED = tuple(name for name in EnvSettings.model_fields if name != "backend")
# A policy's memory counts decisions, so these are the policy's, whichever scene it is flown in.
TIMING = ("physics_step", "decision_steps")


class InTrainedScene(RootConfig):
    """Each group that the user has not chosen holds what `model=` was trained with, and overrides apply on top."""

    def with_choices(self, overrides: Sequence[str], *, complete: bool) -> dict[str, Any]:
        plain = RootConfig(self.name, self.folders)
        # These may name keys that only the model's vehicle, say, has.
        changes = [each for each in overrides if key_of(each).partition(".")[0] in RESTORED and not _is_option(each)]
        values = plain.with_choices([each for each in overrides if each not in changes], complete=complete)
        if values["model"] in (*SCRIPTED, "???"):
            return plain.with_choices(overrides, complete=complete) if changes else values

        from agents import model_file

        trained = model_file.settings_of(str(values["model"])).plain()
        named = {key_of(each): each for each in overrides if _is_option(each)}
        # An option may bring others, as a task does its scene. The model's own task has brought them already.
        same_task = "task" in named and Task.checked(values["task"]).plain()["stages"] == trained["task"]["stages"]
        usual = plain.with_choices([named["task"]] if same_task else [], complete=False)
        if values["backend"].get("protocol") == "api7":
            named["reward"] = ""  # that scene has only its own
        for group in set(RESTORED) - set(named):
            if values["chosen"].get(group) == usual["chosen"].get(group):
                values[group] = _patched(trained[group], usual[group], values[group])
        values["scene"] |= {key: trained["scene"][key] for key in TIMING}
        return restore(values, changes)


def _patched(trained: Any, usual: Any, given: Any) -> Any:
    """`trained`, with whatever other groups' files have changed from the `usual` values."""
    if not all(isinstance(each, dict) for each in (trained, usual, given)):
        return given
    changed = {key: value for key, value in given.items() if key not in usual or value != usual[key]}
    return trained | {key: _patched(trained.get(key), usual.get(key), value) for key, value in changed.items()}


def _is_option(override: str) -> bool:
    return "." not in key_of(override) and "={" not in override


EVALUATE = InTrainedScene("evaluate", FOLDERS)


def main(root_config: RootConfig, overrides: list[str]) -> dict[str, Any]:
    settings = EvaluateSettings.checked(root_config.compose(overrides))

    from agents import model_file
    from agents.evaluation.episodes import headline
    from agents.evaluation.robustness import line_of
    from agents.evaluation.runner import evaluate

    controller = None if settings.model in SCRIPTED else model_file.load(settings.model, root_config).controller
    folder, metrics = evaluate(settings, controller)
    print(*map(line_of, metrics.get("robustness", ())), headline(metrics), f"saved in {folder}", sep="\n")
    return metrics


if __name__ == "__main__":
    command.run(main, EVALUATE, __doc__, schema=EvaluateSettings)
