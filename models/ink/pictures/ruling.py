"""Wiping what is printed on a page: ruled lines, squares, margins and dots.

A drawn ladder or table is straight too. So a line goes only if it differs from the ink beside it, or is
one of many that run off both edges of the page.
"""

import math
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from inkbus.models.arrays import Bytes, Doubles, Indices, Mask
from inkbus.models.ink.pictures import paper

FEWEST_LINES, MANY_LINES, FEWEST_DOTS = 5, 8, 60
STEEPEST = 0.36
"""The slope of a page that is turned by 20 degrees."""
SHORTEST = 0.7
"""A ruled line crosses this share of the page."""
PALE = 170
"""Of 255. Ruling is paler than this, unless it runs off the page and has other ink beside it."""

_COARSE = 512
"""Pixels across the page, at most, when lines are looked for."""

_Picture = TypeVar("_Picture", Bytes, Mask)


class _Line(NamedTuple):
    """Across a picture, or down it when that is transposed."""

    is_upright: bool
    rows: Indices
    """(band, columns): the pixels round it."""
    columns: Indices
    colour: Doubles
    ceiling: Doubles
    """What is stronger than this in any channel is ink on top of it."""
    thickness: float
    is_long: bool
    runs_off: bool
    """At both ends."""


def wipe_lines(difference: Bytes, floor: float) -> None:
    """In place. `difference` is each channel's from the paper, and below `floor` nothing counts."""
    levels = _strongest(difference)
    lines = _lines(difference, levels, floor, is_upright=False)
    lines += _lines(difference.swapaxes(0, 1), levels.T, floor, is_upright=True)
    if not any(line.is_long for line in lines):
        return
    beside = _without_edge(levels)
    for line in lines:
        _facing(beside, line)[line.rows, line.columns] = 0
    ink = _ink_colour(difference, beside, floor)

    def is_unlike_ink(line: _Line) -> bool:
        if ink is None:
            return False
        hues = line.colour / line.colour.max() - ink / ink.max()
        # A fence may be drawn in a colour of its own, but then boldly, and it ends on the page.
        has_own_hue = np.abs(hues).max() > 0.3 and (line.runs_off or line.colour.max() < PALE)
        return bool(line.colour.max() < min(0.75 * ink.max(), PALE) or has_own_hue)

    unlike = list(filter(is_unlike_ink, lines))
    off = [line for line in lines if line.runs_off]
    if ink is not None and _count([line for line in unlike if line.is_long]) >= FEWEST_LINES:
        printed = unlike
    elif _count(off) >= MANY_LINES and (ink is not None or np.median([e.colour.max() for e in off]) < PALE):
        printed = lines
    else:
        # In a picture that is cropped to its drawing, a flagpole runs from edge to edge too.
        is_cropped = ink is None or (beside >= floor).any(axis=1).mean() > 0.8
        suspects = unlike if is_cropped else lines
        printed = [line for line in suspects if _is_margin(line, levels.shape[1])]
    for line in printed:
        _wipe(_facing(difference, line), line, floor)
    if len(printed) >= FEWEST_LINES:
        _wipe_weaker(difference, np.median([line.ceiling for line in printed], axis=0), ink)
    if printed and ink is not None:
        _wipe_crumbs(difference, printed, floor, 0.9 * ink.max())


def wipe_dots(difference: Bytes, floor: float) -> None:
    """Small marks that are evenly spaced in both directions, all over the page."""
    marks, count = ndimage.label(_strongest(difference) >= floor, np.ones((3, 3)))
    if not FEWEST_DOTS <= count <= 100_000:
        return
    boxes = np.array([(y.start, x.start, y.stop, x.stop) for y, x in ndimage.find_objects(marks)])
    spans, centres = (boxes[:, 2:] - boxes[:, :2]).max(axis=1), (boxes[:, 2:] + boxes[:, :2]) / 2
    gaps = KDTree(centres).query(centres, 4)[0][:, 1:]
    spacing = np.median(gaps)
    is_even = np.abs(gaps - spacing) < 0.15 * spacing + 1
    is_small = spans <= min(1.5 * np.median(spans) + 1, spacing / 2)
    regular = centres[is_small & is_even.all(axis=1)]
    if len(regular) >= max(FEWEST_DOTS, count / 3) and (np.ptp(regular, axis=0) / marks.shape).min() > 0.5:
        dots = np.append(False, is_small)[marks]
        ceiling = 1.2 * np.percentile(difference[dots], 95, axis=0)
        difference[ndimage.binary_dilation(dots)] = 0
        ink = _ink_colour(difference, _without_edge(_strongest(difference)), floor)
        _wipe_weaker(difference, ceiling, ink)


def _strongest(difference: Bytes) -> Bytes:
    return np.maximum(np.maximum(difference[..., 0], difference[..., 1]), difference[..., 2])


def _without_edge(levels: Bytes) -> Bytes:
    """Scraps of ruling are left there, too short to be known for what they are."""
    inner = np.zeros_like(levels)
    inner[paper.inner_part(levels)] = levels[paper.inner_part(levels)]
    return inner


def _facing(picture: _Picture, line: _Line) -> _Picture:
    return picture.swapaxes(0, 1) if line.is_upright else picture


def _ink_colour(difference: Bytes, levels: Bytes, floor: float) -> Doubles | None:
    """Of the strongest pixels, if there are enough for a drawing."""
    marked, enough = np.nonzero(levels >= floor), max(levels.shape) // 5 + 1
    if len(marked[0]) < enough:
        return None
    strongest = np.argpartition(levels[marked], -enough)[-enough:]
    return np.asarray(np.median(difference[marked[0][strongest], marked[1][strongest]], axis=0))


def _count(lines: list[_Line]) -> int:
    """In the direction that has more."""
    upright = sum(line.is_upright for line in lines)
    return max(upright, len(lines) - upright)


def _is_margin(line: _Line, width: int) -> bool:
    return line.is_upright and line.runs_off and 0.2 < abs(line.rows.mean() / width - 0.5) < 0.47


def _lines(difference: Bytes, levels: Bytes, floor: float, is_upright: bool) -> list[_Line]:
    """Those that cross it. On a page that is not flat, each third of such a line is still straight."""
    whole = _straight_lines(difference, levels, floor, is_upright)
    if sum(line.is_long for line in whole) >= MANY_LINES:
        return whole
    thirds = []
    for start, stop in pairwise(np.linspace(0.08, 0.92, 4) * levels.shape[1]):
        strip = np.s_[:, int(start) : int(stop)]
        found = _straight_lines(difference[strip], levels[strip], floor, is_upright)
        if sum(line.is_long for line in found) < MANY_LINES:
            return whole
        thirds += [line._replace(columns=line.columns + int(start), runs_off=False) for line in found]
    return thirds


def _straight_lines(difference: Bytes, levels: Bytes, floor: float, is_upright: bool) -> list[_Line]:
    step = math.ceil(max(levels.shape) / _COARSE)
    marked = np.logical_or.reduceat(levels[:, ::step] >= floor, np.arange(0, len(levels), step))
    columns, lines = np.arange(levels.shape[1]), []
    band = np.arange(-3 * step, 4 * step + 1)[:, None]
    for middle, slope in _hough(marked):
        path = np.rint(middle * step + slope * (columns - len(columns) / 2)).astype(np.int64)
        (inside,) = np.nonzero((path >= 0) & (path < len(levels)))
        rows = (path[inside] + band).clip(0, len(levels) - 1)
        around = levels[rows, inside]
        (found,) = np.nonzero(around.max(axis=0) >= floor)
        if len(found) < 8:
            continue
        colours = difference[rows[around.argmax(axis=0), np.arange(len(inside))], inside][found]
        low, colour, high = np.percentile(colours, (25, 40, 85), axis=0)
        ceiling = 1.15 * np.minimum(high, 1.6 * low) + 10
        thickness = float(np.percentile((around[:, found] >= max(floor, colour.max() / 3)).sum(axis=0), 40))
        is_long = len(found) > max(SHORTEST * len(columns), 0.85 * int(np.ptp(found)))
        runs_off = is_long and len(found) > 0.95 * len(inside)
        lines.append(_Line(is_upright, rows, inside, colour, ceiling, thickness, is_long, runs_off))
    return lines


def _hough(marked: Mask) -> list[tuple[float, float]]:
    """The row at the middle column, and the slope, of each line that runs across."""
    height, width = marked.shape
    y, x = np.nonzero(marked[1:] & ~marked[:-1])
    if min(height, width) < 48 or len(np.unique(x)) < SHORTEST * width or len(x) > marked.size / 4:
        return []
    slopes = np.arange(-(count := int(STEEPEST * width / 2)), count + 1) * 2 / width
    reach, across = count + 2, x - width / 2
    offsets = np.arange(height + 2 * reach)
    crossings = ((y - slope * across + (reach + 1.5)).astype(np.int64) for slope in slopes)
    votes = np.array([np.bincount(each, minlength=len(offsets)) for each in crossings])
    votes = ndimage.convolve1d(votes, [1, 1, 1], axis=1, mode="constant")
    if votes.max() < 0.5 * width:
        return []
    # Seen at an angle, the lines fan out: the slope changes steadily down the page.
    fans = np.rint(np.arange(-30, 31, 2)[:, None] * (offsets / len(offsets) - 0.5)).astype(np.int64)
    likely = np.argsort((votes.astype(np.float64) ** 4).sum(axis=1))[-12:]
    paths = (likely[:, None, None] + fans).reshape(-1, len(offsets)).clip(0, len(slopes) - 1)
    path = paths[(votes[paths, offsets].astype(np.float64) ** 4).sum(axis=1).argmax()]
    near = (path + np.array([0, -1, 1, -2, 2])[:, None]).clip(0, len(slopes) - 1)
    best = near[votes[near, offsets].argmax(axis=0), offsets]
    scores = votes[best, offsets]
    # A slanting line near a corner has less of the picture to cross.
    ends = (offsets - reach)[:, None] + slopes[best, None] * np.linspace(-width / 2, width / 2, 32)
    room = width * ((ends >= 0) & (ends < height)).mean(axis=1)
    smooth = ndimage.convolve1d(scores + offsets * 1e-6, [1, 2, 1])
    is_line = (smooth == ndimage.maximum_filter1d(smooth, 5)) & (scores > np.maximum(0.45 * room, 12))
    return list(zip((offsets[is_line] - reach).tolist(), slopes[best[is_line]].tolist(), strict=True))


def _wipe(difference: Bytes, line: _Line, floor: float) -> None:
    """Ink that crosses it or runs along it is stronger, or makes it thicker there."""
    around = difference[line.rows, line.columns]
    is_marked = _strongest(around) >= max(floor, line.colour.max() / 3)
    is_thick = ndimage.binary_opening(is_marked, np.ones((round(1.3 * line.thickness) + 2, 1)))
    around[~is_thick & (around <= line.ceiling).all(axis=2)] = 0
    difference[line.rows, line.columns] = around


def _wipe_crumbs(difference: Bytes, printed: list[_Line], floor: float, ink: float) -> None:
    """Where two printed lines cross, they are darker than either. Such marks stay on them, and are no ink."""
    levels = _strongest(difference)
    is_ink = levels >= floor
    marks, count = ndimage.label(is_ink, np.ones((3, 3)))
    for line in printed:
        _facing(is_ink, line)[line.rows, line.columns] = False
    is_crumb = np.bincount(marks[is_ink | (levels >= ink)], minlength=count + 1) == 0
    is_crumb &= np.bincount(marks.ravel()) < 2 * len(printed[0].rows) ** 2
    difference[is_crumb[marks]] = 0


def _wipe_weaker(difference: Bytes, ceiling: Doubles, ink: Doubles | None) -> None:
    """If the ink is clearly stronger than the ruling, all that is as weak as the ruling goes too."""
    if ink is None:
        ceiling = np.full(3, 1.5 * ceiling.max())
    if ink is None or (ink > 1.3 * ceiling).any():
        red, green, blue = (difference[..., i] > int(min(255, top)) for i, top in enumerate(ceiling))
        difference *= (red | green | blue)[..., None]
