"""The kinds of value that the world's settings hold."""

from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat

from configs.schema import Share


def ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("a range is [low, high]")
    return pair


Name = Annotated[str, Field(pattern=r"^[A-Za-z]\w{0,63}$")]  # it may become part of a key
Point = tuple[float, float, float]
Size = tuple[PositiveFloat, PositiveFloat, PositiveFloat]
Colour = tuple[Share, Share, Share]
Range = Annotated[tuple[float, float], AfterValidator(ordered)]
NonNegativeRange = Annotated[tuple[NonNegativeFloat, NonNegativeFloat], AfterValidator(ordered)]
PositiveRange = Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(ordered)]
ShareRange = Annotated[tuple[Share, Share], AfterValidator(ordered)]
