"""The settings of `representations.train`."""

from pathlib import Path
from typing import Annotated, Generic, Literal, Self, TypeVar

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from configs.schema import ImageSize, Settings, Share
from representations.datasets.settings import DataSettings
from representations.models.architecture import (
    DetDiffNetwork,
    ObjectNetwork,
    SequenceNetwork,
    SsdNetwork,
    TinyYoloNetwork,
    YoloNetwork,
)
from sim.quantities import PositiveRange

StageName = Literal["tiny_yolo", "ssd", "yolo", "ssdir", "ssdir_yolo", "rdir", "detdiff"]
DETECTORS = ("tiny_yolo", "ssd", "yolo")
Steps = Annotated[int, Field(ge=1, le=100_000_000)]
Device = Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")]
Network = TypeVar("Network", bound=Settings)


class Augmentation(Settings):
    """Each `Share` is the part of a batch that gets that change."""

    detail: float = Field(ge=1, le=8)
    flip: Share
    warp: Share
    zoom: PositiveRange
    stretch: float = Field(ge=1)
    rotation: float = Field(ge=0, le=45)
    aim: Share
    aim_height: PositiveRange
    blur: Share
    noise: Share
    noise_level: NonNegativeFloat
    contrast: Share
    contrast_range: PositiveRange
    recolour: Share
    ghost: Share


class Stage(Settings):
    steps: Steps
    batch_size: int = Field(ge=2, le=4096)
    learning_rate: PositiveFloat
    augmented: bool

    def loss_factors(self, step: int) -> dict[str, float]:
        """What multiplies the terms of the loss that follow a schedule."""
        return {}


class NetworkStage(Stage, Generic[Network]):
    network: Network


class SequenceStage(Stage):
    sequence: SequenceNetwork
    warm_up: Share


class DetDiffStage(NetworkStage[DetDiffNetwork]):
    kl_delay: Share
    kl_ramp: Share

    def loss_factors(self, step: int) -> dict[str, float]:
        """The trapezoid of section 5.4: nothing, a steady rise, then the full weight."""
        risen = (step - self.kl_delay * self.steps) / max(1.0, self.kl_ramp * self.steps)
        return {"kl": min(1.0, max(0.0, risen))}


class Optimiser(Settings):
    name: Literal["muon", "adam"]
    weight_decay: NonNegativeFloat
    ramp: Share
    decay: Share
    max_gradient: PositiveFloat


class Validation(Settings):
    times: int = Field(ge=1)
    frames: int = Field(ge=1)
    held_out: float = Field(gt=0, lt=1)


class Pipeline(Settings):
    stages: tuple[StageName, ...] = Field(min_length=1)


class TrainSettings(DataSettings):
    model: Pipeline
    init: str | None
    resume: Path | None
    steps: Steps | None
    classes: Annotated[tuple[str, ...], Field(min_length=1)] | None
    device: Device
    precision: Literal["auto", "float32", "bfloat16"]
    save_seconds: PositiveFloat
    augment: Augmentation
    optimiser: Optimiser
    validation: Validation
    tiny_yolo: NetworkStage[TinyYoloNetwork]
    ssd: NetworkStage[SsdNetwork]
    yolo: NetworkStage[YoloNetwork]
    ssdir: NetworkStage[ObjectNetwork]
    ssdir_yolo: NetworkStage[ObjectNetwork]
    rdir: SequenceStage
    # The settings of older runs lack those that have a default here.
    detdiff: DetDiffStage | None = None
    fine_tuning_rate: PositiveFloat = 1

    # Shorthands that the stages' own settings refer to.
    image_size: ImageSize
    selection: dict[str, float]
    layout: str
    layouts: dict[str, dict]
    mixer: str
    rnn: str
    background: bool
    thumbnail: int
    frozen_detector: bool
    autoencoder: str | None = None

    @model_validator(mode="after")
    def _detdiff_has_a_detector(self) -> Self:
        if self.name == "detdiff" and not self.detdiff:
            raise ValueError("model=detdiff needs the settings under detdiff")
        if self.name == "detdiff" and not self.frozen_detector:
            raise ValueError("model=detdiff needs a frozen detector, since no gradient passes through its filter")
        return self

    @property
    def name(self) -> StageName:
        return self.model.stages[-1]

    def stage(self, name: StageName) -> Stage:
        stage: Stage = getattr(self, name)
        return stage if self.steps is None else stage.model_copy(update={"steps": self.steps})
