"""The settings of `representations.evaluate`."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from configs.schema import Settings
from representations.datasets.settings import DataSettings
from representations.inference.settings import Inference
from representations.training.settings import Optimiser, Steps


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


class Drawing(Settings):
    frames: int = Field(ge=1, le=1_000_000)
    seeds: int = Field(ge=1, le=100)
    reference_frames: int = Field(ge=2, le=1_000_000)


class Vqa(Settings):
    fit_frames: int = Field(ge=1, le=1_000_000)
    test_frames: int = Field(ge=1, le=1_000_000)
    seeds: int = Field(ge=1, le=100)
    steps: Steps
    batch_size: int = Field(ge=1, le=4096)
    learning_rate: PositiveFloat
    optimiser: Optimiser
    width: int = Field(ge=4, le=2048, multiple_of=2)
    layers: int = Field(ge=1, le=24)
    heads: int = Field(ge=1)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self


class EvaluateSettings(Inference, DataSettings):
    task: Literal["detection", "reconstruction", "classification", "digit_sum", "tracking", "removal", "vqa"]
    split: Literal["train", "val", "test"] | None
    control: bool
    probe: Probe
    tracking: Tracking
    drawing: Drawing
    fid: bool | None
    oracle: str | None
    vqa: Vqa
    inception: str
    t5: str
    resnet: str | None
