"""Train a policy to fly a task from its camera.

python -m agents.train reward=complex vision=basic
python -m agents.train task=pass vehicle=bluerov2 water=ocean
python -m agents.train -m vision=bbox,basic seed=0,1,2 out=runs/study
python -m agents.train resume=runs/NAME
"""

import os
from pathlib import Path
from typing import Any

from agents.settings import TRAIN, TrainSettings
from configs import command
from configs.compose import RootConfig, key_of
from configs.output import LAST
from configs.saved import restore
from configs.schema import InputError

# How long and on what a resumed run goes on may change; what it learns may not.
RESUMABLE = (
    "resume",
    "steps",
    "device",
    "precision",
    "workers",
    "ray_address",
    "worker_timeout",
    "worker_restarts",
    "perception.placement",
    "backend.build",
    "backend.timeout",
)


def main(root_config: RootConfig, overrides: list[str]) -> dict[str, Any]:
    # torch's threads otherwise spin while they wait, which on a busy machine slows learning tenfold.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if any(key_of(each) == "resume" and each != "resume=null" for each in overrides):
        return _resume(root_config, overrides)
    settings = TrainSettings.checked(root_config.compose(overrides))

    from agents.training.runner import train

    return _report(*train(settings, root_config))


def _resume(root_config: RootConfig, overrides: list[str]) -> dict[str, Any]:
    if fixed := [key for key in map(key_of, overrides) if key not in RESUMABLE]:
        raise InputError(f"a resumed run keeps its {', '.join(fixed)}; it takes only {', '.join(RESUMABLE[1:])}")
    folder = Path(restore({}, [each for each in overrides if key_of(each) == "resume"])["resume"])

    from agents import model_file
    from agents.training.runner import train

    planned = model_file.settings_of(folder / LAST).steps
    last = model_file.load(folder / LAST, root_config, overrides)
    settings = last.settings
    if settings.steps < min(last.steps, planned):
        raise InputError(f"steps={settings.steps} is the whole run's budget, and {last.steps:,} are already done")
    return _report(*train(settings, root_config, last))


def _report(folder: Path, metrics: dict[str, Any]) -> dict[str, Any]:
    from agents.evaluation.episodes import headline

    print(f"{headline(metrics)}\nsaved in {folder}")
    return metrics


if __name__ == "__main__":
    command.run(main, TRAIN, __doc__, schema=TrainSettings)
