"""The base of every settings class, and the error that bad input raises."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
ImageSide = Annotated[int, Field(ge=8, le=4096)]
ImageSize = tuple[ImageSide, ImageSide]  # height, width


class InputError(ValueError):
    """Something the user supplied is wrong. Commands print the message with no traceback."""


def one_line(error: Exception) -> str:
    """A library's message, fit to be part of ours."""
    return " ".join(str(error).split())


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
        """The settings as strings, numbers, lists and dictionaries, fit for a model file.

        An optional setting that is not in use is left out, so that adding one changes no saved file.
        """
        return self.model_dump(mode="json", exclude_defaults=True)


def closest_of(*kinds: type[Settings]) -> BeforeValidator:
    """For a field of several kinds: check it as the one that has most of its keys, and so report that one's errors."""

    def checked(values: Any) -> Any:
        if isinstance(values, kinds):
            return values
        keys = values.keys() if isinstance(values, Mapping) else set()
        return max(kinds, key=lambda kind: len(kind.model_fields.keys() & keys)).model_validate(values)

    return BeforeValidator(checked)


def _describe(problem: Mapping[str, Any]) -> str:
    field = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"unknown option '{field}'"
    reason = problem["msg"].removeprefix("Value error, ")
    if isinstance(problem["input"], dict) or len(str(problem["input"])) > 200:
        return f"{field}: {reason}" if field else reason
    return f"{field}={problem['input']}: {reason}"
