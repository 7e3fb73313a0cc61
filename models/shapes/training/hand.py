"""An imitation of a hand with a pen, which turns exact paths into strokes."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.shapes.geometry import Path, closed, length, resampled

T = TypeVar("T")


def turned(degrees: float) -> complex:
    return complex(np.exp(1j * np.radians(degrees)))


def spline(corners: Path, rounds: int = 3) -> Path:
    """A smooth path from the first corner to the last, by cutting corners (Chaikin)."""
    for _ in range(rounds):
        cuts = corners[:-1, None] * (0.75, 0.25) + corners[1:, None] * (0.25, 0.75)
        corners = np.concatenate([corners[:1], cuts.ravel(), corners[-1:]])
    return corners


def as_points(path: Path) -> Doubles:
    return np.column_stack([path.real, path.imag])


class Hand:
    """One made-up writer. Habits are drawn once, so that a page is consistent."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.sloppiness = self.between(0.45, 1.6) if self.chance(0.92) else 0.05
        self.lifts = self.pick([0.0, 0.3, 0.6, 1.0])
        """How often the pen is lifted at a corner."""
        self.hooks = self.pick([0.0, 0.0, 0.15, 0.5])
        """How often a stroke begins or ends with a flick."""

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def scale(self, low: float, high: float) -> float:
        """Like `between`, but even on a logarithmic scale."""
        return float(low * (high / low) ** self.rng.random())

    def pick(self, choices: Sequence[T]) -> T:
        return choices[int(self.rng.random() * len(choices))]

    def slips(self, count: int, size: float) -> Path:
        """Errors of aim."""
        return self.rng.normal(0, size * self.sloppiness, 2 * count).view(np.complex128)

    def slip(self, size: float) -> complex:
        return complex(self.slips(1, size)[0])

    def stroke(self, path: Path, detail: float) -> Path:
        """The path as it is drawn. `detail` is the size of the smallest part that the writer aims at."""
        total = length(path)
        count = int(min(160, 10 + 14 * total / detail))
        points = resampled(path, count)
        reach = min(total, (total * detail * detail) ** (1 / 3))
        knots = 3 + int(min(14, self.between(0.6, 2) * total / detail))
        drift = resampled_evenly(spline(self.slips(knots, 0.02 * reach), 2), count)
        points = points + drift + self.slips(count, 0.002 * reach)
        for _ in range(self.pick([0, 0, 1, 1, 3]) if self.sloppiness > 0.1 and count < 160 else 0):
            points[1:-1] = (points[:-2] + 2 * points[1:-1] + points[2:]) / 4
        if self.chance(self.hooks):
            points = np.append(points[0] + self.slip(0.04 * min(reach, 2)), points)
        if self.chance(self.hooks):
            points = np.append(points, points[-1] + self.slip(0.04 * min(reach, 2)))
        return points

    def polyline(self, corners: Path, detail: float) -> list[Path]:
        """A bent line, in one stroke or several that miss each other a little."""
        lifted = [i for i in range(1, len(corners) - 1) if self.chance(self.lifts)]
        strokes = []
        for first, last in zip([0, *lifted], [*lifted, len(corners) - 1], strict=True):
            part = corners[first : last + 1].copy()
            for end, inner in (0, 1), (-1, -2):
                way = part[end] - part[inner]
                miss = min(abs(way), detail) * self.sloppiness * self.rng.normal(-0.01, 0.06)
                part[end] += way / (abs(way) + 1e-9) * miss + self.slip(0.02 * detail)
            strokes.append(self.stroke(part, detail))
        return strokes

    def polygon(self, corners: Path, detail: float) -> list[Path]:
        corners = np.roll(corners[:: self.pick([1, -1])], self.pick(range(len(corners))))
        if self.chance(0.06):
            return self.loop(closed(corners), detail)
        last = corners[0] + self.slip(0.05 * detail)
        if self.chance(0.2):
            last += (corners[-1] - last) * self.between(0, 0.25)
        ring = np.append(corners, last)
        if self.chance(0.15):
            ring = np.append(ring, last + (corners[1] - last) * self.between(0.05, 0.4))
        strokes = self.polyline(ring, detail)
        if self.chance(0.05):
            strokes += self.polyline(ring + self.slips(len(ring), 0.025 * detail), detail)
        elif self.chance(0.08):
            side = self.pick(range(len(corners)))
            patch = ring[side] + (ring[side + 1] - ring[side]) * np.array([0, self.between(0.25, 1)])
            strokes.append(self.stroke(patch + self.slips(2, 0.025 * detail), detail))
        if len(strokes) > 1 and self.chance(0.6):
            strokes = [strokes[i][:: self.pick([1, -1])] for i in self.rng.permutation(len(strokes))]
        return strokes

    def loop(self, ring: Path, detail: float) -> list[Path]:
        """A closed path, begun anywhere, and left open, overshot or gone round twice."""
        ring = resampled(ring, 97)[:-1][:: self.pick([1, -1])]
        turns = self.between(1.5, 2.2) if self.chance(0.06) else 1.02 + self.rng.normal(0, 0.055)
        steps = np.arange(int(96 * max(turns, 0.88)))
        path = ring[(steps + self.pick(range(96))) % 96] + steps / len(steps) * self.slip(0.05 * detail)
        if self.chance(0.35):
            path[-10:] += np.linspace(0, 1, 10) ** 2 * self.slip(0.08 * detail)
        if self.chance(0.2):
            path[:10] += np.linspace(1, 0, 10) ** 2 * self.slip(0.08 * detail)
        if not self.chance(0.3 * self.lifts):
            return [self.stroke(path, detail)]
        cut = self.pick(range(25, len(path) - 12))
        second = path[cut:][:: self.pick([1, -1])] + self.slip(0.03 * detail)
        return [self.stroke(path[: cut + self.pick(range(-2, 4))], detail), self.stroke(second, detail)]


def resampled_evenly(values: Path, count: int) -> Path:
    """By place in the array, not by length."""
    return np.interp(np.linspace(0, len(values) - 1, count), np.arange(len(values)), values)
