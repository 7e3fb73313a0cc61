"""Finding the ink in a picture of a line drawing."""

from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageChops
from scipy import ndimage

from inkbus.models.arrays import Bytes, Doubles
from inkbus.models.ink.pictures import opening, skeleton
from inkbus.models.ink.points import check_size

LONGEST = 2048
"""A larger picture is shrunk to this before anything else."""
FAINTEST = 12
"""Of 255: a picture with nothing further than this from its paper is blank."""
PALE = 0.3
"""Marks with less than this share of the strongest ink's contrast are ruling, smudges or noise."""
EDGE = 0.6
"""A blurred line ends where it has this share of its own contrast."""
SPECK = 0.02
"""A mark is a speck if it is smaller than this share of the picture, and not strong either."""

_COARSE = 96
"""Pixels across the picture, when its lighting is estimated."""


def strokes_of(file: BinaryIO) -> list[Doubles]:
    """In the upright picture's pixels."""
    picture, full = opening.decode(file, LONGEST)
    return [line * full / picture.size for line in _strokes(_contrast(picture))]


def strokes_of_levels(levels: np.ndarray[Any, Any]) -> list[Doubles]:
    """From how much ink each pixel holds, on any scale."""
    with np.errstate(all="ignore"):
        shares = np.nan_to_num(levels / np.float64(levels.max())).clip(0, 1)
    return _strokes(Image.fromarray((255 * shares).astype(np.uint8)))


def _strokes(contrast: Image.Image) -> list[Doubles]:
    counts = np.array(contrast.histogram())
    if not counts[FAINTEST:].any():
        return []
    # The strongest ink is judged by several pixels, so that one hot pixel does not outshine a pencil.
    peak = max(FAINTEST, 255 - int(np.searchsorted(counts[::-1].cumsum(), max(contrast.size) / 50)))
    floor = max(PALE * peak, 0.75 * FAINTEST)
    box = _without_specks(contrast, floor, peak)
    if box is None:
        return []
    levels = _resized(contrast.crop(box)).astype(np.float32)
    reach = int(2 * max(1, max(levels.shape) / max(box[2] - box[0], box[3] - box[1]))) + 1
    ink = levels >= np.maximum(floor, EDGE * ndimage.maximum_filter(levels, reach))
    scale = np.array([box[2] - box[0], box[3] - box[1]]) / ink.shape[::-1]
    lines = skeleton.trace(ink, levels / peak)
    return [(line + 0.5) * scale + box[:2] for line in lines]


def _without_specks(contrast: Image.Image, floor: float, peak: int) -> tuple[int, int, int, int] | None:
    """Wipes them from `contrast`, and gives the box round the remaining marks, with a margin."""
    levels = np.array(contrast)
    marks, count = ndimage.label(levels >= floor, np.ones((3, 3)))
    check_size(count, 0)
    is_strong = np.bincount(marks[levels >= EDGE * peak], minlength=count + 1)[1:] > 0
    spans = ndimage.find_objects(marks)
    boxes = np.array([(x.start, y.start, x.stop, y.stop) for y, x in spans]).reshape(-1, 4)
    is_ink = is_strong | ((boxes[:, 2:] - boxes[:, :2]).max(axis=1) >= SPECK * max(contrast.size))
    if not is_ink.any():
        return None
    if not is_ink.all():
        contrast.paste(0, mask=Image.fromarray(np.append(False, ~is_ink)[marks]))
    (left, top), (right, bottom) = boxes[is_ink, :2].min(axis=0) - 2, boxes[is_ink, 2:].max(axis=0) + 2
    return left, top, right, bottom


def _contrast(picture: Image.Image) -> Image.Image:
    """How far each pixel is from the paper, so that light or coloured ink counts like dark."""
    difference = ImageChops.difference(picture, _paper(picture))
    red, green, blue = difference.split()
    return ImageChops.add(
        ImageChops.lighter(ImageChops.lighter(red, green), blue), difference.convert("L"), 2
    )


def _paper(picture: Image.Image) -> Image.Image:
    """The picture without its ink: one colour, or for a photographed page its light and shadows."""
    samples = np.asarray(picture.resize((_COARSE, _COARSE), Image.Resampling.NEAREST)).astype(np.int16)
    is_margin = np.pad(np.zeros((_COARSE - 12, _COARSE - 12), bool), 6, constant_values=True)
    colour = np.median(samples[is_margin], axis=0).astype(int)
    is_paper = np.abs(samples - colour).max(axis=2) <= 4
    if is_paper[is_margin].mean() > 0.5:
        return Image.new("RGB", picture.size, tuple(colour))
    grey = samples.mean(axis=2)
    is_dark_ink = ((grey - ndimage.median_filter(grey, 11)) ** 3).mean() <= 0
    coarse = np.asarray(picture.resize((4 * _COARSE, 4 * _COARSE), Image.Resampling.BOX))
    window = _COARSE // 3 | 1
    # Padded with its own edge, a table that shows round the page is too wide to be taken for a line.
    padded = np.pad(coarse, ((window, window), (window, window), (0, 0)), "edge")
    erase = ndimage.grey_closing if is_dark_ink else ndimage.grey_opening
    paper = erase(padded, (window, window, 1))[window:-window, window:-window]
    return Image.fromarray(paper).resize(picture.size, Image.Resampling.BILINEAR)


def _resized(contrast: Image.Image) -> Bytes:
    """To the skeleton's size. Shrinking keeps each block's strongest pixel, so a hairline stays whole."""
    factor = skeleton.SIZE / max(contrast.size)
    size = max(1, round(contrast.width * factor)), max(1, round(contrast.height * factor))
    if factor >= 1:
        return np.asarray(contrast.resize(size, Image.Resampling.BICUBIC))
    levels = np.asarray(contrast)
    for axis, count in enumerate(size[::-1]):
        levels = np.maximum.reduceat(levels, np.arange(count) * levels.shape[axis] // count, axis)
    return levels
