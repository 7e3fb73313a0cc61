"""Painted shapes in the page's coordinates: what is left of a vector drawing once its structure is gone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.ink.svg.values import Colour

WHITE, BLACK = Colour(1, 1, 1), Colour(0, 0, 0)
FAINTEST = 0.08
"""Colours with less contrast than this look alike."""


@dataclass(frozen=True, eq=False)
class Shape:
    lines: list[Doubles]
    stroke: Colour | None
    fill: Colour | None = None
    width: float = 1
    even_odd: bool = False
    cap: str = "round"
    masks: tuple["Stencil", ...] = ()
    """It shows only where all of these are white. The outermost is first."""

    @cached_property
    def box(self) -> Doubles:
        return box_of(self.lines)

    @cached_property
    def area(self) -> float:
        areas = [_signed_area(line) for line in self.lines]
        # Under the even-odd rule a hole may run either way round.
        return abs(2 * max(map(abs, areas)) - sum(map(abs, areas)) if self.even_odd else sum(areas))

    @cached_property
    def perimeters(self) -> list[float]:
        """Of what is filled, so with each line closed."""
        return [float(np.hypot(*np.diff(line, axis=0, append=line[:1]).T).sum()) for line in self.lines]


@dataclass(frozen=True, eq=False)
class Stencil:
    """A mask, or a clip, whose shapes are all white."""

    shapes: list[Shape]


def box_of(lines: list[Doubles]) -> Doubles:
    """Two corners."""
    points = np.concatenate(lines)
    return np.array([points.min(axis=0), points.max(axis=0)])


def covers(outer: Doubles, inner: Doubles) -> bool:
    return bool((outer[0] <= inner[0]).all() and (outer[1] >= inner[1]).all())


def contrast(colour: Colour, paper: Colour) -> float:
    """In the channel that differs most, from 0 to 1."""
    return colour.alpha * max(abs(a - b) for a, b in zip(colour[:3], paper[:3], strict=True))


def _signed_area(ring: Doubles) -> float:
    """By the shoelace formula, so negative for a ring that runs the other way round."""
    x, y = (ring - ring[0]).T
    return float(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2
