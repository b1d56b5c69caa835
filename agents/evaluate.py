"""Evaluate a policy, in the scene that it was trained in unless overrides change it.

python -m agents.evaluate model=pretrained
python -m agents.evaluate model=runs/NAME episodes=2000 water.fog_density=[0.35,0.45]
python -m agents.evaluate model=pilot
python -m agents.evaluate model=pretrained backend=unity backend.build=PATH
"""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from hydra.core.config_store import ConfigStore

from agents.settings import FOLDERS, EvaluateSettings
from configs import command
from configs.compose import Primary, key_of
from envs.settings import EnvSettings

# Never the back end: a model file must not be able to name a program to run.
RESTORED = tuple(name for name in EnvSettings.model_fields if name != "backend")


class InTrainedScene(Primary):
    """Each group that the user has not chosen holds what `model=` was trained with, and overrides apply on top."""

    def with_choices(self, overrides: Sequence[str], *, resolve: bool) -> dict[str, Any]:
        plain = Primary(self.name, self.folders)
        # These may name keys that only the model's vehicle, say, has.
        within = [each for each in overrides if key_of(each).partition(".")[0] in RESTORED and not _is_option(each)]
        values = plain.with_choices([each for each in overrides if each not in within], resolve=resolve)
        if values["model"] in ("pilot", "???"):
            return plain.with_choices(overrides, resolve=resolve)

        from agents import model_file

        trained = model_file.load(str(values["model"]), plain).settings.plain()
        usual, named = plain.with_choices([], resolve=False)["chosen"], map(key_of, filter(_is_option, overrides))
        kept = {group for group in RESTORED if values["chosen"][group] == usual[group]}.difference(named)
        if values["backend"].get("protocol") == "api7":
            kept.discard("reward")  # that scene has only its own
        # Hydra's store is global, and a group left in it would turn another command's `task=` into an option.
        store = ConfigStore.instance()
        outer, store.repo = store.repo, deepcopy(store.repo)
        try:
            for group in kept:
                store.store(group=group, name="_trained", node=trained[group])
            return plain.with_choices([*(f"{group}=_trained" for group in kept), *overrides], resolve=resolve)
        finally:
            store.repo = outer


def _is_option(override: str) -> bool:
    return "." not in key_of(override) and "={" not in override


EVALUATE = InTrainedScene("evaluate", FOLDERS)


def main(primary: Primary, overrides: list[str]) -> dict[str, Any]:
    settings = EvaluateSettings.checked(primary.compose(overrides))

    from agents import model_file
    from agents.evaluation.episodes import headline
    from agents.evaluation.runner import evaluate

    controller = None if settings.model == "pilot" else model_file.load(settings.model, primary).controller
    folder, metrics = evaluate(settings, controller)
    print(f"{headline(metrics)}\nsaved in {folder}")
    return metrics


if __name__ == "__main__":
    command.run(main, EVALUATE, __doc__, schema=EvaluateSettings)
