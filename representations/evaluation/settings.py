"""The settings of `representations.evaluate`, `representations.encode` and `representations.edit`."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, field_validator, model_validator

from configs.schema import Seed, Settings, Share
from representations.datasets.settings import DataSettings
from representations.training.settings import Device, Optimiser, Steps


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


class EncodeSettings(Inference):
    source: Path
    fps: PositiveFloat
    video_width: int = Field(ge=16, le=4096)
    out: Path | None


class EditSettings(Inference):
    source: Path
    remove: tuple[NonNegativeInt, ...]
    move: tuple[tuple[NonNegativeInt, Share, Share], ...]
    seed: Seed
    out: Path | None

    @field_validator("remove", mode="before")
    @classmethod
    def _one_removal(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else [value]

    @field_validator("move", mode="before")
    @classmethod
    def _one_move(cls, value: Any) -> Any:
        moves = value if isinstance(value, list | tuple) else [value]
        moves = [moves] if moves and not isinstance(moves[0], list | tuple) else moves
        if not all(isinstance(each, list | tuple) and len(each) == 3 for each in moves):
            raise ValueError("a move is [number, x, y]")
        return moves
