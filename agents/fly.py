"""Run an exported controller on an ArduSub vehicle, under a supervisor that stops it when in doubt.

python -m agents.fly model=controller.onnx watch=true     # send nothing
python -m agents.fly model=controller.onnx                # steer, once a person has armed it in Stabilize
python -m agents.fly model=controller.onnx video=dive.mp4 # replay a video or a ROS bag
python -m agents.fly report=runs/NAME                     # the report of a flight that a power cut ended
"""

import sys
from pathlib import Path
from typing import Any

from agents.vehicle.settings import FlySettings
from agents.vehicle.supervisor import FAULTLESS, Rule
from configs import command
from configs.compose import RootConfig, key_of

FLY = RootConfig("fly", ("commands",))
FAULT_STATUS = 3


def main(root_config: RootConfig, overrides: list[str]) -> dict[str, Any]:
    values = root_config.compose(overrides, complete=False)
    if report := values["report"]:
        from agents.vehicle.report import write_report

        folder, metrics = Path(report), write_report(Path(report))
    else:
        from agents.vehicle.camera import is_recording
        from agents.vehicle.runner import fly

        values = root_config.compose(overrides)
        # A vehicle that happens to be on the usual port must never be steered by a recording.
        if is_recording(str(values["video"])) and "mavlink" not in map(key_of, overrides):
            values["mavlink"] = None
        folder, metrics = fly(FlySettings.checked(values))
    print(f"saved in {folder}")
    return metrics


def _with_status(root_config: RootConfig, overrides: list[str]) -> None:
    stop = main(root_config, overrides)["stop"]
    if stop not in FAULTLESS and "report" not in map(key_of, overrides):
        sys.exit(130 if stop == Rule.INTERRUPTED else FAULT_STATUS)


if __name__ == "__main__":
    command.run(_with_status, FLY, __doc__)
