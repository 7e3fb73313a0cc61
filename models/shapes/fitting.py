"""The clean geometry that a named group of strokes was meant to have, snapped where it nearly is regular."""

import cmath
import math
from collections.abc import Callable

import numpy as np

from inkbus.models.recognition.results import Geometry
from inkbus.models.shapes import MARKS, outlines
from inkbus.models.shapes.arrows import arrow_of
from inkbus.models.shapes.features import PENTAGRAM
from inkbus.models.shapes.geometry import TINY, Path, closed, distances
from inkbus.models.shapes.ink import Ink, Oval
from inkbus.models.shapes.paths import lines, pair
from inkbus.models.shapes.routes import levelled, route

_EQUAL = 1.12
"""Two sides or radii within this ratio were meant to be equal."""
_MEAN_MISFIT, _WORST_MISFIT = 0.042, 0.2
"""From the ink to its geometry, as shares of its diagonal."""
_CORNER_COST = 0.0016
"""One more corner must bring the ink this much nearer, as a share of the size."""


def fit(label: str, ink: Ink) -> Geometry | None:
    """For a label that has a geometry. None if the best of its kind does not stand for the ink."""
    shape = _best(label, ink)
    if shape is None or label in ("arrow", "star", *MARKS):  # Part of their ink is not in their geometry.
        return shape
    mean, most = distances(ink.samples, (lines(label, shape)[0] - ink.origin) / ink.size)
    return shape if mean <= _MEAN_MISFIT and most <= _WORST_MISFIT else None


def _best(label: str, ink: Ink) -> Geometry | None:
    if label in ("ellipse", "stadium"):
        centre, axis, radii = _ellipse(ink) if label == "ellipse" else _stadium(ink)
        if abs(axis.imag) > abs(axis.real):
            axis, radii = axis * 1j, complex(radii.imag, radii.real)
        angle = math.atan(axis.imag / axis.real) + 0.0
        return Geometry(None, pair(ink.origin + ink.size * centre), pair(ink.size * radii), angle)
    points, heads = arrow_of(ink) if label == "arrow" else (_POINTS[label](ink), 0)
    placed = [pair(ink.origin + ink.size * z) for z in points]
    return Geometry(placed, heads=2 if heads == 2 else None) if placed else None


def _evened(half: complex, ratio: float = _EQUAL) -> complex:
    small, large = sorted((half.real, half.imag))
    return (small + large) / 2 * (1 + 1j) if large < ratio * small else half


def _from_top_left(corners: list[complex]) -> list[complex]:
    first = min(range(len(corners)), key=lambda i: corners[i].imag + 0.1 * corners[i].real)
    return corners[first:] + corners[:first]


def _ellipse(ink: Ink) -> Oval:
    centre, axis, radii = ink.ellipse
    # The hull lies outside ink that wobbles or goes round twice.
    radii *= float(np.hypot(ink.aligned.real / radii.real, ink.aligned.imag / radii.imag).mean())
    radii = _evened(radii, 1.2)
    roundness = radii.imag / (radii.real + TINY)
    return Oval(centre, 1 + 0j if roundness > 0.99 else levelled(axis, 6 + 16 * roundness), radii)


def _stadium(ink: Ink) -> Oval:
    centre, axis, _ = ink.ellipse
    along, across = ink.aligned.real, np.abs(ink.aligned.imag)
    middle = np.abs(along) <= np.median(np.abs(along))
    return Oval(centre, levelled(axis), complex(np.ptp(along) / 2, across[middle].mean()))


def _quadrilateral(ink: Ink) -> tuple[complex, complex, complex]:
    """Its centre, and the halves of two sides of the nearest parallelogram, the longer first."""
    a, b, c, d, _ = ink.polygon(4).tolist()
    first, second = (b - a + c - d) / 4 + TINY, (d - a + c - b) / 4 + TINY * 1j
    return (a + b + c + d) / 4, *((first, second) if abs(first) >= abs(second) else (second, -first))


def _parallelogram_of(centre: complex, first: complex, second: complex) -> list[complex]:
    return _from_top_left([centre + x * first + y * second for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))])


def _rectangle(ink: Ink) -> list[complex]:
    centre, first, second = _quadrilateral(ink)
    axis = levelled(first * abs(first) - 1j * second * abs(second))
    half = _evened(complex(abs((first / axis).real), abs((second / axis).imag)))
    return _parallelogram_of(centre, axis * half.real, axis * half.imag * 1j)


def _parallelogram(ink: Ink) -> list[complex]:
    centre, first, second = _quadrilateral(ink)
    return _parallelogram_of(centre, abs(first) * levelled(first), abs(second) * levelled(second, 4))


def _diamond(ink: Ink) -> list[complex]:
    centre, first, second = _quadrilateral(ink)
    across, down = first - second, first + second
    axis = levelled(across * abs(across) - 1j * down * abs(down), 14)
    half = _evened(complex(abs(across), abs(down)))
    return _from_top_left(
        [centre + axis * z for z in (half.real, half.imag * 1j, -half.real, -half.imag * 1j)]
    )


def _triangle(ink: Ink) -> list[complex]:
    corners = ink.polygon(3)[:3].tolist()
    a, b, apex = min(
        (corners[i:] + corners[:i] for i in range(3)),
        key=lambda turn: abs(math.sin(2 * cmath.phase(turn[1] - turn[0]))),
    )
    middle, half = (a + b) / 2, (abs(b - a) / 2 + TINY) * levelled(b - a)
    place = (apex - middle) / half
    # Over the middle of the base, or over one of its ends.
    along = next((x for x in (0, -1, 1) if abs(place.real - x) < 0.16), place.real)
    return _from_top_left([middle - half, middle + half, middle + half * complex(along, place.imag)])


def _notched(ink: Ink, sides: int) -> Path:
    return outlines.refitted(outlines.reduced(ink.ring, sides), ink.samples)


def _simplest(ink: Ink, paths: list[Path]) -> Path:
    return min(paths, key=lambda path: distances(ink.samples, path)[0] + _CORNER_COST * len(path))[:-1]


def _polygon(ink: Ink) -> list[complex]:
    trials = [ink.polygon(sides) for sides in range(4, 9)] + [_notched(ink, sides) for sides in range(5, 13)]
    corners = _simplest(ink, trials)
    regular = _like(corners, np.exp(2j * np.pi * np.arange(len(corners)) / len(corners)), 0.03)
    return _from_top_left(_squared_up(corners.tolist()) if regular is None else regular)


def _star(ink: Ink) -> list[complex]:
    corners = _simplest(ink, [ink.tips(5)[PENTAGRAM], *(_notched(ink, sides) for sides in range(8, 17, 2))])
    places, radii = np.arange(len(corners)), np.abs(corners - corners.mean())
    if len(corners) == 5:
        model = np.exp(4j * np.pi * places / 5)
    else:
        corners = np.roll(corners, int(radii[1::2].mean() > radii[::2].mean()))
        inner, outer = sorted((radii[::2].mean(), radii[1::2].mean()))
        model = np.where(places % 2, inner / (outer + TINY), 1) * np.exp(2j * np.pi * places / len(corners))
    return _like(corners, model, 0.06) or corners.tolist()


def _like(corners: Path, model: Path, tolerance: float) -> list[complex] | None:
    """A regular figure, turned and stretched to the corners, if it then lies within `tolerance` of them."""
    centre, weight = corners.mean(), np.vdot(model, model)
    scale, stretch = np.vdot(model, corners - centre) / weight, np.dot(model, corners - centre) / weight
    if np.abs(centre + scale * model + stretch * model.conj() - corners).mean() > tolerance or not scale:
        return None
    # The least turn that makes it its own mirror image, left to right or top to bottom.
    model, stretch = model * scale, stretch / scale.conjugate()
    axes = np.concatenate([model, model + np.roll(model, 1)])
    turn = min((levelled(z, 45) * abs(z) / z for z in axes.tolist() if z), key=lambda z: abs(z - 1))
    if abs(cmath.phase(turn)) < math.radians(8):
        model, stretch = model * turn, stretch.real
    return list(map(complex, centre + model + (stretch if abs(stretch) > 0.06 else 0) * model.conj()))


def _squared_up(corners: list[complex]) -> list[complex]:
    """With each side that is nearly level or upright made so."""
    for i in range(len(corners)):
        a, b = corners[i - 1], corners[i]
        way, middle = levelled(b - a), (a + b) / 2
        if way.real * way.imag == 0:
            corners[i - 1], corners[i] = (middle + way * ((z - middle) / way).real for z in (a, b))
    return corners


def _tick(ink: Ink) -> list[complex]:
    corners = ink.tips(3)
    path = min((corners[[i, i + 1, (i + 2) % 3]] for i in range(3)), key=lambda p: distances(ink.samples, p))
    path = outlines.refitted(closed(path), ink.samples)[:3]
    return list(map(complex, path if abs(path[0] - path[1]) < abs(path[2] - path[1]) else path[::-1]))


def _cross(ink: Ink) -> list[complex]:
    a, b, c, d, _ = ink.tips(4).tolist()
    first, second = (c - a) / 2 + TINY, (d - b) / 2 + TINY
    centre = (a + b + c + d) / 4
    if max(abs(a + c - b - d) / 2, abs(abs(first) - abs(second))) > 0.12:
        return [a, c, b, d]
    # Its arms are nearly equal and halve each other, so they are the diagonals of a rectangle or of a plus.
    arm = (abs(first) + abs(second)) / 2
    first, second = levelled(first), levelled(second)
    if first.real * first.imag:
        turn = levelled(first + second) / levelled(first + second, 0)
        first, second = first * turn, second * turn
    return [centre + arm * z for z in (-first, first, -second, second)]


def _line(ink: Ink) -> list[complex]:
    path = ink.shaft.path
    is_backwards = abs(path[-1] - ink.points[0]) < abs(path[0] - ink.points[0])
    return route(path[::-1].copy() if is_backwards else path)


_POINTS: dict[str, Callable[[Ink], list[complex]]] = {
    "rectangle": _rectangle,
    "diamond": _diamond,
    "parallelogram": _parallelogram,
    "triangle": _triangle,
    "polygon": _polygon,
    "star": _star,
    "line": _line,
    "tick": _tick,
    "cross": _cross,
}
