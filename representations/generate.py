"""Write a generated data set to disk: stills as a YOLO folder, clips as MOT sequences under clips/.

python -m representations.generate dataset=robosub
python -m representations.generate dataset=robosub backend=unity backend.build=PATH
python -m representations.generate dataset=moving_digits data=FOLDER_WITH_MNIST
"""

from pathlib import Path

from configs.command import run
from configs.compose import RootConfig
from configs.schema import InputError
from representations.datasets.settings import DataSettings, OnDisk

ROOT_CONFIG = RootConfig("generate", ("representations/generate", "representations/data", "env", "world"))


def main(root_config: RootConfig, overrides: list[str]) -> Path:
    values = root_config.compose(overrides)
    if values["dataset"].keys() == OnDisk.model_fields.keys():
        raise InputError(
            f"dataset={values['dataset']['name']} is read from disk; generate robosub, field, digits or moving_digits"
        )
    settings = DataSettings.checked(values)

    from representations.datasets.writing import write_dataset

    return write_dataset(settings)


if __name__ == "__main__":
    run(main, ROOT_CONFIG, __doc__)
