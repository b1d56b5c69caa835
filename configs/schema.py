"""The base of every settings class, and the error that bad input raises."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
ImageSide = Annotated[int, Field(ge=8, le=4096)]
ImageSize = tuple[ImageSide, ImageSide]  # height, width


class InputError(ValueError):
    """Something the user supplied is wrong. Commands print the message with no traceback."""


class Settings(BaseModel):
    """Types and limits for one YAML node. The values, defaults included, live in the YAML."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """Build the settings, or raise an `InputError` that names each offending field."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError("; ".join(map(_describe, error.errors()))) from None

    def plain(self) -> dict[str, Any]:
        """The settings as strings, numbers, lists and dictionaries, fit for a model file."""
        return self.model_dump(mode="json")


def _describe(problem: Mapping[str, Any]) -> str:
    field = ".".join(map(str, problem["loc"]))
    reason = problem["msg"].removeprefix("Value error, ")
    if isinstance(problem["input"], dict):
        return f"{field}: {reason}" if field else reason
    return f"{field}={problem['input']}: {reason}"
