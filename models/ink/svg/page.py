"""Telling a vector drawing's ink from its paper and the paper's ruling."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.ink.svg.shapes import BLACK, FAINTEST, WHITE, Shape, box_of, contrast, covers
from inkbus.models.ink.svg.values import Colour

STRONG = 0.6
"""The contrast of a pen. Ruling has less."""
DOT = 0.04
"""As a share of the drawing's size. A round filled shape smaller than this is the touch of a pen."""
FEWEST_RULES, FEWEST_DOTS = 6, 60


def ink_of(shapes: list[Shape], page: Doubles, window: Doubles, backdrop: Colour | None) -> list[Doubles]:
    """The strokes that someone would draw to copy these shapes.

    `page` is two corners. Only what lies in `window` shows, unless nothing does.
    """
    paper = backdrop if backdrop and backdrop.alpha > 0.5 else None
    kept: list[Shape] = []
    sheet = None
    idle = {mask for mask in {m for s in shapes for m in s.masks} if _hides_nothing(mask.shapes, window)}
    for shape in shapes:
        if idle.intersection(shape.masks):
            shape = replace(shape, masks=tuple(mask for mask in shape.masks if mask not in idle))
        if not (shape.fill and _fills(shape, page)):
            kept.append(shape)
        elif shape.fill.alpha > 0.9:
            kept, paper, sheet = [], shape.fill, shape
    if sheet and not kept and contrast(paper or WHITE, backdrop or WHITE) > STRONG / 2:
        return sheet.lines  # A solid icon that fills its viewBox.
    if paper is None:
        # If all the paint is white, it was meant for a dark page.
        paper = WHITE if any(_strength(shape, WHITE) > FAINTEST for shape in kept) else BLACK
    kept = _without_ruling(kept, page, paper)
    inked = [shape.box for shape in kept if _strength(shape, paper) > FAINTEST]
    if not inked:
        return []
    window = window + (window[1] - window[0]) * [[-0.01], [0.01]]
    if showing := [box for box in inked if _meets(box, window)]:
        box = box_of(showing).clip(*window)
    else:
        box = box_of(inked)
    size = float((box[1] - box[0]).max())
    kept = [_as_pen(shape, size) for shape in kept]
    kept = [shape for shape in kept if _meets(shape.box + np.array([[-shape.width], [shape.width]]), box)]
    is_plain = all(not (s.fill or s.masks) and _strength(s, paper) > FAINTEST for s in kept)
    if size < 1e-9 or (is_plain and covers(box, box_of([shape.box for shape in kept]))):
        return [line for shape in kept for line in shape.lines]
    from inkbus.models.ink.svg import visible  # Its libraries are slow to import.

    return visible.strokes(kept, box, paper)


def _fills(shape: Shape, page: Doubles) -> bool:
    """A box with a line round it that just fits the page is part of the drawing."""
    margin = (page[1] - page[0]) * [[0.01], [-0.01]]
    if len(shape.lines) > 1 or shape.masks or (shape.stroke and not covers(shape.box, page)):
        return False
    return covers(shape.box, page + margin) and shape.area >= 0.97 * np.prod(shape.box[1] - shape.box[0])


def _meets(box: Doubles, other: Doubles) -> bool:
    return bool((box[0] <= other[1]).all() and (box[1] >= other[0]).all())


def _hides_nothing(mask: list[Shape], window: Doubles) -> bool:
    return len(mask) == 1 and mask[0].fill == WHITE and _fills(mask[0], window)


def _strength(shape: Shape, paper: Colour) -> float:
    return max(contrast(paint, paper) for paint in (shape.stroke, shape.fill) if paint)


def _as_pen(shape: Shape, size: float) -> Shape:
    """A small fill that is round, unlike an arrowhead, is a dot. One that its line covers adds nothing."""
    if not shape.fill or (shape.stroke and contrast(shape.stroke, shape.fill) > FAINTEST):
        return shape
    span = float((shape.box[1] - shape.box[0]).max())
    if span > DOT * size * (2 if shape.stroke else 1) or shape.area < 0.7 * span**2:
        is_covered = shape.stroke and 2 * shape.area < sum(shape.perimeters) * shape.width
        return replace(shape, fill=None) if is_covered else shape
    width = span + (shape.width if shape.stroke else 0)
    return Shape([shape.box.mean(axis=0, keepdims=True)], shape.fill, None, width, masks=shape.masks)


def _without_ruling(shapes: list[Shape], page: Doubles, paper: Colour) -> list[Shape]:
    """Ruling crosses the page in a colour that the drawing does not use, so a ladder or a table stays."""
    sides = page[1] - page[0]
    groups: dict[Colour | None, list[tuple[Shape, Doubles]]] = defaultdict(list)
    for shape in shapes:
        if _strength(shape, paper) > FAINTEST:
            groups[shape.stroke or shape.fill] += [(shape, line) for line in shape.lines]
    if len(groups) == 1 and _strength(next(iter(groups.values()))[0][0], paper) >= STRONG:
        return shapes
    rules, dots, ink = {}, [], 0.0
    for colour, members in groups.items():
        boxes = (np.array([box_of([line]) for _, line in members]) - page[0]) / sides
        spans, strength = boxes[:, 1] - boxes[:, 0], _strength(members[0][0], paper)
        is_rule = (spans.max(axis=1) > 0.75) & (spans.min(axis=1) < 0.01)
        if is_rule.all() and (strength < STRONG or spans.max(axis=1).min() > 0.97):
            rules[colour] = boxes, strength
        elif spans.max() < 0.02 and _is_lattice(boxes.mean(axis=1)):
            dots.append(colour)
        else:
            ink = max(ink, strength)
    # With nothing else on the page, strong lines are the drawing.
    rules = {colour: found for colour, found in rules.items() if ink or found[1] < STRONG}
    is_ruled = bool(dots) or any(_is_family(boxes) for boxes, _ in rules.values())
    printed = {*dots, *(c for c, (boxes, _) in rules.items() if is_ruled or (ink and _is_margin(boxes)))}
    return [shape for shape in shapes if (shape.stroke or shape.fill) not in printed]


def _is_family(boxes: Doubles) -> bool:
    """Many lines that run the same way, over most of the page."""
    for axis in 0, 1:
        places = boxes[boxes[:, 1, axis] - boxes[:, 0, axis] < 0.01, 0, axis]
        if len(places) >= FEWEST_RULES and np.ptp(places) > 0.6:
            return True
    return False


def _is_margin(boxes: Doubles) -> bool:
    """Upright, from edge to edge, and near a side."""
    is_tall = (boxes[:, 0, 1] < 0.01) & (boxes[:, 1, 1] > 0.99)
    return bool((is_tall & (np.abs(boxes[:, 0, 0] - 0.5) > 0.25)).all())


def _is_lattice(points: Doubles) -> bool:
    rows_and_columns = math.prod(len(np.unique(column.round(3))) for column in points.T)
    is_wide = np.ptp(points, axis=0).min() > 0.6
    return bool(len(points) >= FEWEST_DOTS and is_wide and rows_and_columns < 2.5 * len(points))
