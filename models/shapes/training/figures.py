"""Shapes, marks and arrows as a hand draws them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkbus.models.shapes.geometry import Path, closed, length, resampled
from inkbus.models.shapes.training.hand import Hand, spline, turned

_CIRCLE = np.exp(2j * np.pi * np.arange(49) / 48)
_SQUARE = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
_DIAMOND = np.array([-1j, 1, 1j, -1])
_POLYGONS = (
    [-0.65 - 1j, 0.65 - 1j, 1, 0.65 + 1j, -0.65 + 1j, -1],
    [-0.5 - 1j, 0.5 - 1j, 1 + 1j, -1 + 1j],
    [-1 - 1j, 1 - 1j, 0.55 + 1j, -0.55 + 1j],
    [-1 - 1j, 1 - 1j, 1 + 0.2j, 1j, -1 + 0.2j],
    [-1 - 1j, 0.45 - 1j, 1, 0.45 + 1j, -1 + 1j],
    [-1 - 0.45j, 0.25 - 0.45j, 0.25 - 1j, 1, 0.25 + 1j, 0.25 + 0.45j, -1 + 0.45j],
    *(-1j * np.exp(2j * np.pi * np.arange(sides) / sides) for sides in (5, 5, 6, 6)),
    np.exp(2j * np.pi * (np.arange(8) + 0.5) / 8),
)
HEADS = ("open",) * 6 + ("joined",) * 3 + ("barbs", "barbs", "closed", "closed", "round", "filled", "diamond")
PROPORTIONS = {
    "rectangle": (1, 6),
    "ellipse": (1, 3.2),
    "stadium": (1.7, 4.5),
    "diamond": (1, 2.4),
    "parallelogram": (1.7, 6),
    "triangle": (0.8, 3),
    "polygon": (1, 2.2),
    "star": (1, 1.25),
    "tick": (0.55, 1.4),
    "cross": (0.55, 1.5),
    "other": (0.8, 2),
}
"""The least and the most that each is wider than high."""


class Figure(NamedTuple):
    label: str
    strokes: list[Path]
    outline: Path
    """What the writer aimed at."""


def stretched(path: Path, half: complex) -> Path:
    return np.asarray(path.real * half.real + 1j * path.imag * half.imag)


def figure(hand: Hand, label: str, half: complex, degrees: float) -> Figure:
    """About the origin, with this half width and half height before it is turned."""
    detail = 2 * min(half.real, half.imag)
    if label == "other":
        strokes = [hand.stroke(stretched(path, half), detail) for path in _symbol(hand)]
        outline = stretched(closed(_SQUARE), half)
    elif label in ("tick", "cross"):
        strokes = (_tick if label == "tick" else _cross)(hand, half)
        outline = np.concatenate(strokes)
    elif label in ("ellipse", "stadium") or (label == "rectangle" and hand.chance(0.08)):
        outline = _rounded(hand, label, half)
        strokes = hand.loop(outline, detail)
        if label == "stadium" and hand.chance(0.4 * hand.lifts):
            strokes = [hand.stroke(part + hand.slip(0.04 * detail), detail) for part in _quarters(outline)]
    else:
        corners = _corners(hand, label, half)
        outline, strokes = closed(corners), hand.polygon(corners, detail * min(1, 4 / len(corners)))
    if hand.chance(0.5):
        # Sides bow, and one end comes out larger than the other.
        bow, taper = hand.slips(2, 0.045 * detail / 2)
        units = [stretched(stroke, complex(1 / half.real, 1 / half.imag)) for stroke in strokes]
        strokes = [
            s + bow * 1j * u * u + taper * u.real * u.imag for s, u in zip(strokes, units, strict=True)
        ]
    # A square on its corner is a diamond, and the other way round.
    is_square = label in ("rectangle", "diamond") and max(half.real, half.imag) < 0.58 * detail
    if is_square and abs(degrees % 90 - 45) < 22.5:
        label = "diamond" if label == "rectangle" else "rectangle"
    return Figure(label, [stroke * turned(degrees) for stroke in strokes], outline * turned(degrees))


def _corners(hand: Hand, label: str, half: complex) -> Path:
    small, slip = min(half.real, half.imag), 0.07
    if label == "rectangle":
        corners = stretched(_SQUARE, half)
        corners += corners.imag * hand.slip(0.075).real + 1j * corners.real * hand.slip(0.02).real
    elif label == "parallelogram":
        lean = min(half.imag * np.tan(np.radians(hand.between(18, 48))), 0.36 * half.real)
        corners = stretched(_SQUARE, half - lean) - _SQUARE.imag * lean * hand.pick([1, 1, 1, 1, -1])
    elif label == "diamond":
        corners = stretched(_DIAMOND + hand.slips(4, 0.06), half)
    elif label == "triangle":
        apex = hand.pick([0, 0, -1, 1, hand.between(-1, 1)])
        corners = stretched(np.array([apex - 1j, 1 + 1j, -1 + 1j]), half) * hand.pick([1, 1, 1, -1])
    elif label == "polygon":
        corners, slip = stretched(np.array(hand.pick(_POLYGONS), np.complex128), half), 0.035
    elif hand.chance(0.55):
        corners, slip = stretched(-1j * np.exp(4j * np.pi * np.arange(5) / 5), half), 0.11
    else:
        count = 2 * hand.pick([5, 5, 5, 5, 4, 6])
        radii = np.where(np.arange(count) % 2, hand.between(0.33, 0.55), 1)
        corners, slip = stretched(-1j * radii * np.exp(2j * np.pi * np.arange(count) / count), half), 0.05
    return corners + hand.slips(len(corners), slip * small)


def _rounded(hand: Hand, label: str, half: complex) -> Path:
    small = min(half.real, half.imag)
    if label == "ellipse":
        power = hand.between(0.85, 1.04)
        x, y = (np.sign(axis) * np.abs(axis) ** power for axis in (_CIRCLE.real, _CIRCLE.imag))
        ring = stretched(x + 1j * y * (1 + x * hand.slip(0.08).real), half)
    else:
        radii = small * hand.between(0.15, 0.4) * (1 + 1j)
        if label == "stadium":
            radii = small * (hand.between(0.7, 1.25) + 1j)
        arcs = np.exp(0.5j * np.pi * (np.arange(4)[:, None] + 2 + np.linspace(0, 1, 8)))
        ring = (stretched(arcs, radii) + stretched(_SQUARE, half - radii)[:, None]).ravel()
        ring = closed(ring)
    return np.asarray(ring + ring.imag * hand.slip(0.07).real)


def _quarters(stadium: Path) -> list[Path]:
    """Its two ends and its two sides."""
    return [np.append(stadium[24:32], stadium[:8]), stadium[7:9], stadium[8:24], stadium[23:25]]


def _tick(hand: Hand, half: complex) -> list[Path]:
    foot = hand.between(-0.7, -0.25) + 1j
    start, end = -1 + 1j * hand.between(-0.2, 0.65), hand.between(0.3, 1) - 1j
    bow = (end - foot) * (0.5 - 1j * hand.between(-0.05, 0.28))
    path = np.append(start, spline(np.array([foot, foot + bow, end])))
    if hand.chance(0.3):
        path = spline(np.insert(path, 1, (start + foot) / 2 + hand.between(0, 0.2) * (1 - 1j)), 2)
    return [hand.stroke(stretched(path, half), half.imag * 1.5)]


def _cross(hand: Hand, half: complex) -> list[Path]:
    a, b, c, d = stretched(_SQUARE + hand.slips(4, 0.17), half) * turned(hand.pick([0, 0, 0, 0, 45]))
    if hand.chance(0.3):
        first, second, third, last = hand.pick([(a, c, b, d), (b, d, a, c)])
        link = spline(np.array([second, (second + third) / 2 * hand.between(0.5, 1.4), third]), 2)
        return [hand.stroke(np.concatenate([[first], link, [last]]), 2 * half.imag)]
    return [
        hand.stroke(np.array(ends), 2 * half.imag) for ends in hand.pick([((a, c), (b, d)), ((d, b), (a, c))])
    ]


def _symbol(hand: Hand) -> list[Path]:
    """What whiteboards have beside shapes: a database, a sheet of paper, a person, a cloud or a scribble."""
    kind, along = hand.pick(range(5)), np.linspace(0, 1, 120)
    if kind == 0:
        lid = stretched(_CIRCLE, 1 + 0.25j)
        sides = [np.array([x - 0.75j, x + 0.75j]) for x in (1, -1)]
        body = [sides[0], lid[:25] + 0.75j, sides[1][::-1]]
        return [lid - 0.75j, *(body if hand.chance(0.5) else [np.concatenate(body)])]
    if kind == 1:
        wave = 2 * along - 1 + 1j * (0.7 + 0.35 * np.sin(2 * np.pi * along))
        return [np.array([wave[0], -1 - 1j, 1 - 1j, wave[-1]]), wave]
    if kind == 2:
        limbs = [-0.4j, 0.4j], [-0.6 - 0.1j, 0.6 - 0.1j], [-0.5 + 1j, 0.4j, 0.5 + 1j]
        return [0.3 * _CIRCLE - 0.7j, *map(np.array, limbs)]
    if kind == 3:
        bumps = 0.75 + 0.25 * np.abs(np.sin(np.pi * hand.pick(range(6, 11)) * along))
        return [bumps * np.exp(2j * np.pi * along)]
    return [spline(hand.rng.uniform(-1, 1, 2 * hand.pick(range(9, 24))).view(np.complex128), 2)]


def connector(hand: Hand, route: Path, is_curved: bool, heads: int, kind: str, size: float) -> list[Path]:
    """A line along the route, with heads of this kind and about this size at none, the last or both ends."""
    total = length(route)
    size = min(size * hand.scale(0.75, 1.3), hand.between(0.5, 0.9) * total / max(heads, 1) ** 2)
    detail = min(total, 3.0)
    if is_curved:
        shaft = [hand.stroke(spline(route), detail)]
    elif len(route) == 2 or hand.chance(0.5):
        bow = (route[-1] - route[-2]) * (0.5 + 1j * hand.slip(0.035).real)
        shaft = [
            hand.stroke(np.append(route[:-2], spline(np.insert(route[-2:], 1, route[-2] + bow))), detail)
        ]
    else:
        shaft = hand.polyline(route, detail / 2)
    if hand.chance(0.05):
        cut = int(len(shaft[0]) * hand.between(0.2, 0.8))
        shaft[:1] = shaft[0][: hand.pick([cut + 2, len(shaft[0])])] + hand.slip(0.05), shaft[0][cut:]
    if heads == 0:
        return shaft
    if kind in ("closed", "filled", "diamond", "round") and hand.chance(0.4) and total > 3 * size:
        head = _head(hand, shaft[-1], kind, size, ahead=True)
        shaft[-1] = shaft[-1][np.abs(shaft[-1] - shaft[-1][-1]) >= min(0.9 * size, length(shaft[-1]) / 3)]
    else:
        head = _head(hand, shaft[-1], kind, size)
    back = _head(hand, shaft[0][::-1], "open" if kind == "joined" else kind, size) if heads == 2 else []
    if kind == "joined":
        shaft[-1] = np.append(shaft[-1], head.pop(0))
    elif hand.chance(0.1):
        shaft = [stroke[::-1] for stroke in shaft[::-1]]
    return head + shaft + back if hand.chance(0.1) else shaft + head + back


def _head(hand: Hand, shaft: Path, kind: str, size: float, ahead: bool = False) -> list[Path]:
    even = resampled(shaft, 64)
    way = even[-1] - even[-2 - int(min(40, 40 * size / length(even)))]
    way *= size / (abs(way) + 1e-9) * turned(hand.slip(7).real)
    side, spread = hand.pick([1, -1]), hand.between(16, 50)
    left, right = (
        -hand.scale(0.7, 1.3) * turned(sign * max(12, spread + hand.slip(6).real)) for sign in (side, -side)
    )
    paths: Sequence[Sequence[complex] | Path]
    if kind == "open":
        paths = [
            spline(np.array([left, 0.2 * left, 0.1, 0.2 * right, right]))
            if hand.chance(0.2)
            else [left, 0, right]
        ]
    elif kind == "barbs":
        paths = [[0, left][:: hand.pick([1, -1])], [hand.slip(0.08), right][:: hand.pick([1, -1])]]
    elif kind == "joined":
        back, tip = (
            left * (hand.between(0.1, 0.9) + hand.slip(0.15)),
            hand.between(-0.05, 0.25) + hand.slip(0.12),
        )
        through: list[list[complex]] = [[0, left, back, tip, right]]
        paths = hand.pick(
            [through] * 4 + [[[0, left, right, 0]], [[0, left], [0, right]], [[0], [0, left, 0, right]]]
        )
    elif kind == "closed":
        sides: list[list[complex]] = [[left, 0], [0, right], [left, right]]
        paths = hand.pick(
            [[[left, 0, right, left]], [[0, left, right, 0]], [[left, 0, right], sides[2]], sides]
        )
    elif kind == "filled":
        paths = [
            [left, 0, right, left],
            [barb * share for share in (0.85, 0.6, 0.4, 0.2) for barb in (right, left)],
        ]
        paths = [[*paths[0], *paths[1]]] if hand.chance(0.5) else paths
    elif kind == "round":
        # A closed head in a hurry: a D, whose straight side may begin with a flick.
        left, right = 0.6 * left + hand.slip(0.12), 0.6 * right + hand.slip(0.12)
        bulge = spline(np.array([right, 1j * right.imag, 0.15, 1j * left.imag, left + hand.slip(0.15)]), 2)
        paths = [np.append([left - hand.between(0, 0.4), left], bulge)[hand.pick([0, 1]) :]]
    else:
        paths = [[0, 0.6 * left, 0.6 * (left + right), 0.6 * right, 0]]
    tip = shaft[-1] + (
        0
        if kind == "joined" or ahead
        else way * (hand.pick([0.2, 0.3, 0.7]) * hand.between(-0.4, 1) + hand.slip(0.08))
    )
    return [hand.stroke(tip + way * np.array(path, np.complex128), size) for path in paths]
