"""The settings of `representations.evaluate` and `representations.encode`."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat

from configs.schema import Settings
from representations.datasets.settings import DataSettings
from representations.training.settings import Device


class Inference(Settings):
    model: str
    device: Device
    threshold: float | None = Field(gt=0, le=1)
    slots: int | None = Field(ge=1, le=1024)


class Probe(Settings):
    frames: int = Field(ge=1)
    regularisation: PositiveFloat
    held_out: float = Field(gt=0, lt=1)
    plotted: int = Field(ge=0, le=100_000)


class Tracking(Settings):
    patience: int = Field(ge=0)
    memory: float = Field(ge=0, lt=1)
    min_cosine: float = Field(ge=-1, le=1)
    min_iou: float = Field(gt=0, le=1)


class EvaluateSettings(Inference, DataSettings):
    task: Literal["detection", "reconstruction", "classification", "digit_sum", "tracking"]
    split: Literal["train", "val", "test"] | None
    control: bool
    probe: Probe
    tracking: Tracking


class EncodeSettings(Inference):
    source: Path
    fps: PositiveFloat
    video_width: int = Field(ge=16, le=4096)
    out: Path | None
