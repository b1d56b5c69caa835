"""The settings of `representations.encode` and `representations.edit`."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, FilePath, NonNegativeInt, PositiveFloat, field_validator, model_validator

from configs.schema import Seed, Settings, Share
from representations.models.shipped import locate
from representations.training.settings import Device


class Inference(Settings):
    model: str
    device: Device
    threshold: float | None = Field(gt=0, le=1)
    slots: int | None = Field(ge=1, le=1024)

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        locate(self.model)
        return self


def _existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError("it does not exist")
    return path


class EncodeSettings(Inference):
    source: Annotated[Path, AfterValidator(_existing)]
    fps: PositiveFloat
    video_width: int = Field(ge=16, le=4096)
    labels: bool
    label_interval: float = Field(ge=0, le=3600)
    out: Path | None


class EditSettings(Inference):
    source: FilePath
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
