"""A group of strokes made ready for measuring, with the trial fits that naming and fitting share."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles, Indices
from inkbus.models.shapes import outlines, shafts
from inkbus.models.shapes.geometry import TINY, Path, as_path, bounds, length, resampled

_STEPS = 128
"""Points along a stroke as long as the group's diagonal."""
_MOST_POINTS = 512
_SAMPLES = 72


class Oval(NamedTuple):
    centre: complex
    axis: complex
    """Of length 1, along the first radius."""
    radii: complex


class Shaft(NamedTuple):
    path: Path
    """It ends where the larger head is."""
    rest: Path
    gap: float
    tail: list[float]
    head: list[float]
    """Both as `shafts.heads` gives them."""


class Ink:
    """Moved to the origin and scaled, so that its box has a diagonal of 1."""

    def __init__(self, strokes: Sequence[Doubles]) -> None:
        paths = list(map(as_path, strokes))
        left, top, right, bottom = bounds(np.concatenate(paths))
        low, high = complex(left, top), complex(right, bottom)
        self.origin, self.size = (low + high) / 2, abs(high - low) or 1.0
        self.extent = (high - low) / self.size
        self.lengths = [length(path) / self.size for path in paths]
        density = min(_STEPS, _MOST_POINTS / (sum(self.lengths) + TINY))
        counts = [2 + int(each * density) for each in self.lengths]
        self.points = (np.concatenate(list(map(resampled, paths, counts))) - self.origin) / self.size
        self.ends = np.cumsum(counts)
        self.places = np.arange(_SAMPLES) * (len(self.points) - 1) // (_SAMPLES - 1)
        self.samples = self.points[self.places]
        self.hull = outlines.hull(np.sort(self.points))
        self.area, centre, axis, long, short = outlines.moments(self.hull)
        self.ellipse = Oval(centre, axis, complex(long, short))
        self._coarse_hull = outlines.reduced(self.hull, 8)[:8]

    def tips(self, count: int) -> Path:
        """A closed path through up to eight of its outermost points."""
        return outlines.reduced(self._coarse_hull, count)

    def polygon(self, sides: int) -> Path:
        """The convex one that fits best, closed."""
        return outlines.refitted(outlines.refitted(self.tips(sides), self.samples), self.samples)

    @cached_property
    def aligned(self) -> Path:
        """The samples about the hull's centre, with its long axis along x."""
        return np.asarray((self.samples - self.ellipse.centre) * self.ellipse.axis.conjugate())

    @cached_property
    def ring(self) -> Path:
        """Points in their order round the centre, which follows the notches that the hull bridges."""
        points = self.points[:: 1 + len(self.points) // 160]
        return np.asarray(points[np.angle(points - self.ellipse.centre).argsort(kind="stable")])

    @cached_property
    def pieces(self) -> Indices:
        return shafts.pieces(self.points, self.ends)

    @cached_property
    def seeds(self) -> list[int]:
        """The pieces, from the likeliest to be a shaft."""
        return list(map(int, (-shafts.prominence(self.points, self.pieces)).argsort(kind="stable")))

    @cached_property
    def shaft(self) -> Shaft:
        path, rest, gap = shafts.shaft(self.points, self.pieces, self.seeds[0], 0.0)
        first, last = shafts.heads(path, rest).tolist()
        if breadth(first) > breadth(last):
            return Shaft(path[::-1].copy(), rest, gap, last, first)
        return Shaft(path, rest, gap, first, last)


def breadth(head: list[float]) -> float:
    """How much of a head it is. Ink on one side only is more often a slip of the pen."""
    return min(head[:2]) + 0.3 * max(head[:2])
