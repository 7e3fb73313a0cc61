"""From a picture of a line drawing to its strokes."""

from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageChops
from scipy import ndimage

from inkbus.models.arrays import Bytes, Doubles, Indices, Mask
from inkbus.models.ink.pictures import opening, paper, ruling, skeleton
from inkbus.models.ink.pictures.areas import SIZE, outline_length
from inkbus.models.ink.points import check_size

LONGEST = 2048
"""A larger picture is shrunk to this before anything else."""
FAINTEST = 12
"""Of 255: a picture with nothing further than this from its paper is blank."""
PALE = 0.3
"""Marks with less than this share of the strongest ink's contrast are smudges or noise."""
EDGE = 0.6
"""A blurred line ends where it has this share of its own contrast."""
SPECK = 0.02
"""A mark is a speck if it is smaller than this share of the picture, and not strong either."""


def strokes_of(file: BinaryIO) -> list[Doubles]:
    """In the upright picture's pixels."""
    picture, full = opening.decode(file, LONGEST)
    shown, page = paper.difference(picture)
    difference = np.array(shown)
    # Ruling that is too pale to count in most places still shows in some.
    floor = max(FAINTEST, 0.6 * PALE * _peak(_contrast(difference[paper.inner_part(difference)])))
    ruling.wipe_lines(difference, floor)
    ruling.wipe_dots(difference, floor)
    _wipe_border(difference)
    return [(line + page[:2]) * full / picture.size for line in _strokes(difference)]


def strokes_of_levels(levels: np.ndarray[Any, Any]) -> list[Doubles]:
    """From how much ink each pixel holds, on any scale."""
    with np.errstate(all="ignore"):
        shares = np.nan_to_num(levels / np.float64(levels.max())).clip(0, 1)
    return _strokes(np.dstack([(255 * shares).astype(np.uint8)] * 3))


def _contrast(difference: Bytes) -> Image.Image:
    """One number for each pixel, by which coloured ink counts nearly like black."""
    image = Image.fromarray(difference)
    red, green, blue = image.split()
    return ImageChops.add(ImageChops.lighter(ImageChops.lighter(red, green), blue), image.convert("L"), 2)


def _peak(contrast: Image.Image) -> int:
    """The strongest ink is judged by several pixels, so that one hot pixel does not outshine a pencil."""
    stronger = np.cumsum(contrast.histogram()[::-1])
    return max(FAINTEST, 255 - int(np.searchsorted(stronger, max(contrast.size) / 50)))


def _marks(is_marked: Mask) -> tuple[Indices, Indices]:
    """Each pixel's mark, counted from 1, and each mark's left, top, right and bottom."""
    marks, count = ndimage.label(is_marked, np.ones((3, 3)))
    check_size(count, 0)
    spans = ndimage.find_objects(marks)
    return marks, np.array([(x.start, y.start, x.stop, y.stop) for y, x in spans], np.int64).reshape(-1, 4)


def _wipe_border(difference: Bytes) -> None:
    """Marks that cling to the picture's edge, unless they are the pen's in a closely cropped picture."""
    height, width = difference.shape[:2]
    sides = np.s_[:2], np.s_[-2:], np.s_[:, :2], np.s_[:, -2:]
    if min(height, width) < 48 or max(difference[side].max() for side in sides) < FAINTEST:
        return
    levels, inner = np.asarray(_contrast(difference)), paper.inner_part(difference)
    peak = _peak(Image.fromarray(levels[inner]))
    marks, boxes = _marks(levels >= max(0.75 * FAINTEST, PALE * peak))
    touches, is_inner = np.zeros((2, len(boxes) + 1), bool)
    touches[np.concatenate([marks[side].ravel() for side in sides])] = True
    is_inner[marks[inner]] = True
    is_inner[0] = touches[0] = False
    outer, drawn = (touches & ~is_inner)[marks], is_inner[marks] & (levels >= EDGE * peak)
    extent = max(np.ptp(np.nonzero(drawn), axis=1) / (height, width)) if drawn.any() else 0
    strong = outer & (levels >= max(64, EDGE * peak))
    widths = [np.rot90(strong, turn)[: inner[turn % 2].start].sum(axis=0) for turn in range(4)]
    thin, thick = np.percentile(np.concatenate(widths), (15, 80))
    is_frame = 0 < thick <= 1.1 * thin + 1
    is_pen = _width(outer) < 1.5 * _width(drawn) + 0.5 or not drawn.any()
    if not (is_pen and (extent > 0.85 or is_frame)):
        difference[ndimage.maximum_filter(outer, 3)] = 0


def _width(lines: Mask) -> float:
    """On average: twice their area over their outline's length."""
    return 2 * int(np.count_nonzero(lines)) / max(1, outline_length(lines))


def _strokes(difference: Bytes) -> list[Doubles]:
    contrast = _contrast(difference)
    if not any(contrast.histogram()[FAINTEST:]):
        return []
    peak = _peak(contrast)
    floor = max(PALE * peak, 0.75 * FAINTEST)
    box = _without_specks(contrast, floor, peak)
    if box is None:
        return []
    levels = _resized(contrast.crop(box)).astype(np.float32)
    reach = int(2 * max(1, max(levels.shape) / max(box[2] - box[0], box[3] - box[1]))) + 1
    ink = levels >= np.maximum(floor, EDGE * ndimage.maximum_filter(levels, reach))
    scale = np.array([box[2] - box[0], box[3] - box[1]]) / ink.shape[::-1]
    # By this measure a black line stands out from a bright colour.
    strength = _resized(Image.fromarray(difference).crop(box).convert("L", (1 / 3, 1 / 3, 1 / 3, 0)))
    lines = skeleton.trace(ink, strength.astype(np.float32) / np.float32(peak))
    return [(line + 0.5) * scale + box[:2] for line in lines]


def _without_specks(contrast: Image.Image, floor: float, peak: int) -> paper.Box | None:
    """Wipes them from `contrast`, and gives the box round the remaining marks, with a margin."""
    levels = np.array(contrast)
    marks, boxes = _marks(levels >= floor)
    is_strong = np.bincount(marks[levels >= EDGE * peak], minlength=len(boxes) + 1)[1:] > 0
    is_ink = is_strong | ((boxes[:, 2:] - boxes[:, :2]).max(axis=1) >= SPECK * max(contrast.size))
    if not is_ink.any():
        return None
    if not is_ink.all():
        contrast.paste(0, mask=Image.fromarray(np.append(False, ~is_ink)[marks]))
    (left, top), (right, bottom) = boxes[is_ink, :2].min(axis=0) - 2, boxes[is_ink, 2:].max(axis=0) + 2
    return left, top, right, bottom


def _resized(contrast: Image.Image) -> Bytes:
    """To the skeleton's size. Shrinking keeps each block's strongest pixel, so a hairline stays whole."""
    factor = SIZE / max(contrast.size)
    size = max(1, round(contrast.width * factor)), max(1, round(contrast.height * factor))
    if factor >= 1:
        return np.asarray(contrast.resize(size, Image.Resampling.BICUBIC))
    levels = np.asarray(contrast)
    for axis, count in enumerate(size[::-1]):
        levels = np.maximum.reduceat(levels, np.arange(count) * levels.shape[axis] // count, axis)
    return levels
