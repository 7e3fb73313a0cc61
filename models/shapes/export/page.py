"""What every format draws: which objects are clean, and a size at which they look well."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from inkbus.disk.outputs import signature
from inkbus.models.arrays import Doubles
from inkbus.models.recognition.results import DrawnObject, Geometry
from inkbus.models.shapes import BOXES
from inkbus.models.shapes.geometry import Path, as_path, nearest, resampled
from inkbus.models.shapes.paths import lines

SIGNATURE = signature("tidy")
LIKELY = 0.5
_STRAY = 0.08
"""The mean distance from the clean form, as a share of its diagonal, beyond which a stroke stays."""
_USUAL_SIZES, _GOOD_SIZE = (30, 600), 150
"""Ink whose median shape has a diagonal outside this range is not in pixels, and is scaled to this size."""


class Drawable(NamedTuple):
    drawn: DrawnObject
    label: str
    shape: Geometry | None
    """Scaled; None where the ink stays."""
    lines: list[Path]
    """Scaled: the clean lines, if any."""
    ink: list[Path]
    """Scaled: the strokes that no clean line stands for."""


class TidyPage(NamedTuple):
    items: list[Drawable]
    unit: float
    """The diagonal of the median closed shape, or without any of the median object; scaled."""


def is_clean(drawn: DrawnObject) -> bool:
    """Whether a document has the object's geometry in place of its ink."""
    return drawn.shape is not None and drawn.labels[0].probability >= LIKELY


def tidy_page(objects: Sequence[DrawnObject], ink: Mapping[int, Doubles], keep: frozenset[int]) -> TidyPage:
    boxes = [drawn for drawn in objects if drawn.shape is not None and drawn.labels[0].label in BOXES]
    sizes = [size for drawn in boxes or objects if (size := math.dist(drawn.box[:2], drawn.box[2:])) > 1e-100]
    unit = statistics.median(sizes or [_GOOD_SIZE])
    scale = 1 if _USUAL_SIZES[0] <= unit <= _USUAL_SIZES[1] else _GOOD_SIZE / unit
    items = []
    for drawn in objects:
        label = drawn.labels[0].label if drawn.labels else "other"
        strokes = [as_path(ink[number]) * scale for number in drawn.strokes]
        if drawn.shape is not None and is_clean(drawn) and keep.isdisjoint(drawn.strokes):
            shape = _scaled(drawn.shape, scale)
            clean, size = lines(label, shape), scale * math.dist(drawn.box[:2], drawn.box[2:])
            strays = [each for each in strokes if len(strokes) > 1 and _is_stray(each, label, clean, size)]
            items.append(Drawable(drawn, label, shape, clean, strays))
        else:
            items.append(Drawable(drawn, label if drawn.shape is None else "other", None, [], strokes))
    return TidyPage(items, unit * scale)


def _is_stray(stroke: Path, label: str, clean: list[Path], size: float) -> bool:
    """Whether a stroke lies off its object's clean form, as a letter that was grouped with a box does."""
    points = resampled(stroke, 16)
    gaps = np.array([min(nearest(line, z)[0] for line in clean) for z in points.tolist()]) / size
    if label == "arrow":
        from_ends = np.abs(points[:, None] - clean[0][[0, -1]]).min(0) / size
        return bool(gaps.mean() > _STRAY and gaps.min() > _STRAY / 2 and from_ends.min() > 3 * _STRAY)
    return bool(gaps.mean() > _STRAY)


def _scaled(shape: Geometry, scale: float) -> Geometry:
    def times(point: tuple[float, float]) -> tuple[float, float]:
        return point[0] * scale, point[1] * scale

    return shape._replace(
        points=shape.points and list(map(times, shape.points)),
        centre=shape.centre and times(shape.centre),
        radii=shape.radii and times(shape.radii),
    )
