"""The settings of `agents.fly`. The values are in `configs/commands/fly.yaml`."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, model_validator

from agents.vehicle.ardusub import Parameters
from configs.schema import Settings

Timeout = Annotated[float, Field(gt=0, le=3)]


class Limits(Settings):
    depth: tuple[float, float]
    time: Annotated[float, Field(gt=0, le=86_400)]
    video: Timeout
    telemetry: Timeout
    deadline: Timeout
    darkness: Annotated[float, Field(ge=0, le=255)]
    stillness: NonNegativeFloat

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.depth[0] >= self.depth[1]:
            raise ValueError("depth is [shallowest, deepest], in metres below the surface")
        return self


class FlySettings(Settings):
    model: Path
    mavlink: str | None
    video: str
    topic: str | None
    field_of_view: Annotated[float, Field(ge=5, le=170)] | None
    calibration: Path | None
    arm: bool
    watch: bool
    wait: Annotated[float, Field(gt=0, le=86_400)]
    limits: Limits
    parameters: Parameters
    out: Path | None
    report: None

    @property
    def shown_video(self) -> str:
        """Without the password that an RTSP address may hold."""
        return re.sub(r"(?<=://).*@", "", self.video)

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.arm and self.watch:
            raise ValueError("watch=true sends nothing, so it cannot go with arm=true")
        if self.arm and not self.mavlink:
            raise ValueError("a replay has no vehicle, so it cannot go with arm=true")
        if self.field_of_view and self.calibration:
            raise ValueError("a calibration says what the camera sees, so leave field_of_view= out")
        return self
