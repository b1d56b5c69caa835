"""Score a detector or an encoder.

  python -m representations.evaluate model=pretrained task=detection data=DIR
  python -m representations.evaluate model=RUN task=classification dataset=digits

Tasks: detection, reconstruction, classification, digit_sum, tracking, removal, vqa.
With no data=, the test split of dataset= is generated. A DetDiff run's own data is its default.
"""

from contextlib import suppress
from pathlib import Path

from configs.command import run
from configs.compose import Primary, key_of
from configs.schema import InputError
from representations.evaluation.settings import EvaluateSettings
from representations.models.shipped import locate
from representations.train import read_config

PRIMARY = Primary("evaluate", ("representations/evaluate", "representations/data", "world"))
USUAL_DATA = {"task=classification": "dataset=digits", "task=digit_sum": "dataset=moving_digits"}


def main(primary: Primary, overrides: list[str]) -> Path:
    given = {key_of(each): each for each in overrides}
    if "dataset" not in given and "model" in given:
        run_folder = locate(primary.compose([given["model"]])["model"]).parent
        usual = [USUAL_DATA[each] for each in overrides if each in USUAL_DATA]
        overrides = (usual or _trained_on(run_folder, with_path="data" not in given)) + overrides
    settings = EvaluateSettings.checked(primary.compose(overrides))
    for name in filter(None, (settings.model, settings.oracle)):
        locate(name)

    from representations.evaluation.runner import evaluate

    return evaluate(settings)


def _trained_on(folder: Path, *, with_path: bool) -> list[str]:
    """The overrides that choose the data of a DetDiff run, which can draw nothing else."""
    with suppress(InputError, OSError):  # a model file need not lie in a run's folder
        match read_config(folder):
            case {"model": {"stages": [*_, "detdiff"]}, "dataset": {"name": name}, "data": data}:
                return [f"dataset={name}", *([f"data={data}"] if data and with_path else [])]
    return []


if __name__ == "__main__":
    run(main, PRIMARY, __doc__)
