"""Train a detector or an object-centric encoder, with any earlier stage that is missing.

python -m representations.train model=tiny_yolo
python -m representations.train model=rdir dataset=moving_digits
python -m representations.train model=ssdir_yolo init=DETECTOR.pt data=FOOTAGE
python -m representations.train model=detdiff dataset=digits
python -m representations.train resume=RUN
"""

from pathlib import Path

from configs.command import run
from configs.compose import RootConfig, key_of
from configs.output import CONFIG, LAST, saved_settings
from configs.schema import InputError
from representations.models.shipped import locate
from representations.training.settings import TrainSettings

ROOT_CONFIG = RootConfig(
    "train", ("representations/train", "representations/networks", "representations/data", "env", "world")
)
RESUMABLE = ("resume", "steps", "device", "precision", "data")


def main(root_config: RootConfig, overrides: list[str]) -> Path:
    overrides = list(map(_anchored, overrides))
    values = root_config.compose(overrides)
    given = {key_of(each) for each in overrides}
    if values["resume"]:
        if fixed := given.difference(RESUMABLE):
            raise InputError(f"resume= keeps the run's settings, so {min(fixed)}= cannot change; start anew with init=")
        folder = Path(values["resume"])
        if not ((saved := saved_settings(folder)) and (folder / LAST).is_file()):
            raise InputError(f"{folder} holds no run to resume: it needs {CONFIG} and {LAST}")
        values = saved | {key: values[key] for key in given}
    elif values["data"] and "dataset" not in given:
        values = root_config.compose([f"dataset={_kind_of(Path(values['data']), root_config)}", *overrides])
    if values.get("data"):
        values["data"] = Path(values["data"]).absolute()  # so that the run resumes from any folder
    settings = TrainSettings.checked(values)
    if "ablation" in given and "ablation=none" not in overrides and settings.name != "detdiff":
        raise InputError("ablation= takes parts out of DetDiff, so it needs model=detdiff")
    if settings.init and not settings.resume:
        locate(settings.init)

    from representations.training.runner import train

    return train(settings, given)


def _anchored(override: str) -> str:
    """An autoencoder's folder in full, so that the run resumes from anywhere. A name on the hub stays as it is."""
    key, _, value = override.partition("=")
    return f"{key}={Path(value).absolute()}" if key == "autoencoder" and value and Path(value).is_dir() else override


def _kind_of(data: Path, root_config: RootConfig) -> str:
    """The `dataset=` whose sizes suit a folder: the one that generated it, or else by its layout."""
    generated = saved_settings(data.parent if data.name == "data.yaml" else data).get("dataset")
    if isinstance(generated, dict) and generated.get("name") in root_config.groups()["dataset"]:
        return generated["name"]
    return "mot" if any(any(data.glob(f"{'*/' * depth}gt/gt.txt")) for depth in range(4)) else "folder"


if __name__ == "__main__":
    run(main, ROOT_CONFIG, __doc__)
