"""Gates of many designs, and other things that are found in water, drawn at random. Lengths are in metres."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from sim.physics.bodies import corners_of, solids_of
from sim.props import Pipe, Plate, Prop
from sim.quantities import Colour
from sim.shapes import Face, X, Y, Z, box, disc, panel, pipe

ORANGE, YELLOW, RED, GREEN = (1.0, 0.4, 0.05), (1.0, 0.85, 0.15), (0.85, 0.05, 0.05), (0.1, 0.75, 0.2)
WHITE, GREY, BLACK = (0.9, 0.9, 0.9), (0.3, 0.3, 0.3), (0.04, 0.04, 0.04)
POSTS = (ORANGE, ORANGE, ORANGE, ORANGE, YELLOW, YELLOW, RED, GREEN, WHITE, BLACK)
BARS = (BLACK, BLACK, GREY, GREY, WHITE)
ANY = (ORANGE, YELLOW, RED, GREEN, WHITE, GREY, BLACK)
GATE = "gate"
LINE = 12.0  # a mooring line's length, which reaches any floor or surface


class Design(NamedTuple):
    prop: Prop
    width: float
    height: float
    top: float  # above its origin

    @classmethod
    def of(cls, prop: Prop) -> Self:
        solids = solids_of(prop)
        corners, radii = corners_of(solids) + prop.target, solids["radius"][:, None]
        low, high = (corners - radii).min((0, 1)), (corners + radii).max((0, 1))
        return cls(prop, high[0] - low[0], high[1] - low[1], high[1])


def log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def colour(random: Generator, usual: tuple[Colour, ...]) -> Colour:
    """A shade of one of these, or now and then any colour at all."""
    shade = np.multiply(usual[random.integers(len(usual))], random.uniform(0.7, 1.1)) + random.normal(0, 0.05, 3)
    red, green, blue = (random.random(3) if random.random() < 0.1 else shade.clip(0, 1)).tolist()
    return red, green, blue


def gate_design(random: Generator) -> Design:
    """Two posts under a bar, with or without the rest."""
    width = random.uniform(1.5, 3.4)
    height = width * (random.uniform(0.4, 0.65) if random.random() < 0.7 else random.uniform(0.3, 1.0))
    radius, paint = width * log_uniform(random, 0.007, 0.022), colour(random, POSTS)
    bar = paint if random.random() < 0.2 else colour(random, BARS)
    # Each post is painted in bands from its foot up: all one colour, bare at both ends, or in two halves.
    cap, other = random.uniform(0.04, 0.16), colour(random, ANY)
    bands: list[list[tuple[float, Colour]]]
    bands = [[(1, paint)], [(cap, bar), (1 - cap, paint), (1, bar)], [(0.5, other), (1, paint)]]
    banding = bands[random.choice(3, p=(0.4, 0.45, 0.15))]

    def piece(start: np.ndarray, end: np.ndarray, thickness: float, shade: Colour) -> Pipe:
        return Pipe(start=tuple(start), end=tuple(end), radius=radius * thickness, colour=shade)

    tops = height * Y, width * X + height * Y
    feet = [top - height * (Y + random.normal(0, 0.04) * X + random.normal(0, 0.04) * Z) for top in tops]
    pipes = [piece(*tops, random.uniform(0.5, 1.2), bar)]
    for foot, top in zip(feet, tops, strict=True):
        ends = [foot, *(foot + (top - foot) * share for share, _ in banding)]
        pipes += [piece(ends[at], ends[at + 1], 1, shade) for at, (_, shade) in enumerate(banding)]
    if random.random() < 0.15:
        pipes.append(piece(feet[0], feet[1], 1, bar))
    if random.random() < 0.3:  # a divider
        top = width * random.uniform(0.35, 0.65) * X + height * Y
        length = height * random.uniform(0.25, 1)
        pipes.append(piece(top, top - length * Y, random.uniform(0.5, 1), colour(random, POSTS)))
    plates = [_plate(random, width, height) for _ in range(random.integers(1, 4) if random.random() < 0.35 else 0)]
    gate = Prop(label=GATE, pipes=tuple(pipes), plates=tuple(plates), target=(width / 2, height / 2, 0))
    return Design(gate, width, height, height)


def _plate(random: Generator, width: float, height: float) -> Plate:
    wide, high = width * random.uniform(0.05, 0.16), height * log_uniform(random, 0.12, 0.7)
    left, top = random.uniform(0, width - wide), height * random.uniform(0.85, 0.98)
    return Plate(x=(left, left + wide), y=(top - high, top), front=colour(random, ANY), back=colour(random, ANY))


def rigging(random: Generator, design: Design) -> Iterator[Face]:
    """Lines and floats, in the gate's frame. They are no part of its box."""
    radius, paint, afloat = random.uniform(0.002, 0.008), colour(random, ANY), random.random() < 0.5
    rise, size, bright = random.uniform(0.15, 0.8), random.uniform(0.05, 0.14), colour(random, ANY)
    for side in (0, 1):
        top = side * design.width * X + design.height * Y
        if afloat:
            yield pipe(top, top + rise * Y, radius, paint)
            yield from _ball(top + rise * Y, size, bright)
        else:
            foot = side * design.width * X
            yield pipe(foot, foot + LINE * ((side - 0.5) * random.uniform(0, 1.5) * X - Y), radius, paint)


def clutter(random: Generator, unlike: str) -> Iterator[Face]:
    """Something that is not of the class `unlike`, about its own middle."""
    kinds = [build for name, build in _CLUTTER.items() if name != unlike]
    return kinds[random.integers(len(kinds))](random)


def markings(random: Generator) -> Iterator[Face]:
    """What lies flat on a floor, about the origin: a pool's lane lines, or patches of weed and silt."""
    paint = colour(random, (BLACK, GREY, WHITE, GREEN))
    if random.random() < 0.4:
        spacing, half = random.uniform(1.5, 2.7), random.uniform(0.05, 0.15)
        for lane in range(-4, 5):
            yield panel(lane * spacing * X, half * X, 12 * Z, paint)
    else:
        for x, z, turn in random.uniform(-7, 7, (random.integers(3, 20), 3)):
            along = math.cos(turn) * X + math.sin(turn) * Z
            across = math.cos(turn) * Z - math.sin(turn) * X
            yield panel(x * X + z * Z, along * log_uniform(random, 0.05, 1), across * random.uniform(0.05, 0.4), paint)


def _ball(centre: np.ndarray, radius: float, paint: Colour) -> Iterator[Face]:
    for right in (X, -X, Z, -Z):
        yield from disc(centre, radius * right, radius * Y, paint)


def _pole(random: Generator) -> Iterator[Face]:
    half = log_uniform(random, 0.4, 3) * Y
    yield pipe(-half, half, log_uniform(random, 0.01, 0.12), colour(random, POSTS))


def _buoy(random: Generator) -> Iterator[Face]:
    yield from _ball(0 * Y, random.uniform(0.08, 0.25), colour(random, ANY))
    yield pipe(0 * Y, -LINE * Y, random.uniform(0.003, 0.012), colour(random, BARS))


def _board(random: Generator) -> Iterator[Face]:
    """On two legs, with holes."""
    (wide, high), legs = random.uniform(0.25, 0.8, 2), colour(random, BARS)
    yield from box(0 * Y, (2 * wide, 2 * high, 0.02), colour(random, ANY))
    for side in (1, -1):
        yield pipe(side * wide * X - high * Y, side * wide * X - LINE * Y, 0.015, legs)
        for x, y in random.uniform(-0.6, 0.6, (random.integers(4), 2)):
            yield panel((x * wide, y * high, -side * 0.012), side * 0.25 * wide * X, 0.25 * high * Y, BLACK)


def _block(random: Generator) -> Iterator[Face]:
    yield from box(0 * Y, [log_uniform(random, 0.1, 1.5) for _ in range(3)], colour(random, ANY))


def _tangle(random: Generator) -> Iterator[Face]:
    """A tether, a branch or a broken frame."""
    radius, paint = log_uniform(random, 0.005, 0.05), colour(random, ANY)
    points = random.normal(0, 0.6, (random.integers(2, 7), 3)).cumsum(0)
    for start, end in pairwise(points - points.mean(0)):
        yield pipe(start, end, radius, paint)


_CLUTTER = {"pole": _pole, "buoy": _buoy, "board": _board, "block": _block, "tangle": _tangle}
