"""Score a detector or an encoder.

  python -m representations.evaluate model=pretrained task=detection data=DIR
  python -m representations.evaluate model=RUN task=classification dataset=digits

Tasks: detection, reconstruction, classification, digit_sum, tracking, removal, vqa.
With no data=, the test split of dataset= is generated. A DetDiff run's own data is its default.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from configs.command import run
from configs.compose import RootConfig, key_of
from configs.output import saved_settings
from configs.schema import InputError
from envs.world import WorldSettings
from representations.evaluation.settings import EvaluateSettings
from representations.models.shipped import locate

ROOT_CONFIG = RootConfig("evaluate", ("representations/evaluate", "representations/data", "world"))
USUAL_DATA = {"task=classification": "dataset=digits", "task=digit_sum": "dataset=moving_digits"}


def main(root_config: RootConfig, overrides: list[str]) -> Path:
    given = {key_of(each) for each in overrides}
    usual = [USUAL_DATA[each] for each in overrides if each in USUAL_DATA and "dataset" not in given]
    model = [each for each in overrides if key_of(each) == "model"]
    saved = {} if usual or "dataset" in given else _detdiff_run(locate(root_config.compose(model)["model"]).parent)
    if saved:
        values = _on_data_of(saved, root_config.compose([f"dataset={saved['dataset']['name']}", *overrides]), given)
    else:
        values = root_config.compose(usual + overrides)
    settings = EvaluateSettings.checked(values)
    if settings.oracle:
        locate(settings.oracle)

    from representations.evaluation.runner import evaluate

    return evaluate(settings)


def _detdiff_run(folder: Path) -> dict[str, Any]:
    """The settings of a DetDiff run, which can draw nothing but the data that it knows. Empty for any other."""
    with suppress(InputError, OSError):  # a model file need not lie in a run's folder
        match saved_settings(folder):
            case {"model": {"stages": [*_, "detdiff"]}, "dataset": {"name": _}, "data": _} as saved:
                return saved
    return {}


def _on_data_of(saved: Mapping[str, Any], values: Mapping[str, Any], given: Collection[str]) -> dict[str, Any]:
    """The values, with the run's own data and world wherever the command line does not speak of them."""
    roots = {key.partition(".")[0] for key in given}
    kept = {"data"} - roots | (
        WorldSettings.model_fields.keys() if roots.isdisjoint(WorldSettings.model_fields) else set()
    )
    changed = {key.split(".")[1] for key in given if key.startswith("dataset.")}
    dataset = values["dataset"] | {key: value for key, value in saved["dataset"].items() if key not in changed}
    return {**values, **{key: saved[key] for key in kept & saved.keys()}, "dataset": dataset}


if __name__ == "__main__":
    run(main, ROOT_CONFIG, __doc__)
