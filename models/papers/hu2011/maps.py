"""The paper's edge maps, all at one scale: of a sketch, of a region, and of a photo by Canny's method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from inkbus.models.arrays import Bytes, Doubles, Mask
from inkbus.models.ink.scaling import fitted

SIDE = 127
SPAN = 115
"""Pixels across the long side of what a map shows."""


class Bag(NamedTuple):
    """All nodes but the root of a region tree that is cut off below (section 2.1)."""

    leaves: Bytes
    """(height, width): each pixel's leaf."""
    members: Mask
    """(nodes, leaves)"""

    def mask(self, node: int) -> Mask:
        return np.asarray(self.members[node][self.leaves])


def sketch_map(strokes: Sequence[Doubles]) -> Mask:
    image = Image.new("1", (SIDE, SIDE))
    pen = ImageDraw.Draw(image)
    for path in fitted(strokes, SPAN - 1, SIDE // 2):
        pen.line(path, 1)
    return np.array(image)


def contour_map(mask: Mask) -> Mask:
    """Where a region meets the rest of the photo. The photo's frame is no contour."""
    rows, columns = np.nonzero(_boundary(mask))
    if not len(rows):
        return np.zeros((SIDE, SIDE), np.bool_)
    part = mask[max(0, rows.min() - 1) : rows.max() + 3, max(0, columns.min() - 1) : columns.max() + 3]
    return _centred(_boundary(_resized(Image.fromarray(part * np.uint8(255))) > 127))


def canny_map(rgb: Bytes) -> Mask:
    from skimage.feature import canny

    grey = _resized(Image.fromarray(rgb).convert("L")) / 255
    return _centred(canny(grey, 1.5, 0.7, 0.88, use_quantiles=True))


def _boundary(mask: Mask) -> Mask:
    out = np.zeros_like(mask)
    out[:-1] = mask[:-1] != mask[1:]
    out[:, :-1] |= mask[:, :-1] != mask[:, 1:]
    return out


def _resized(image: Image.Image) -> Bytes:
    width, height = (max(2, round(side * SPAN / max(image.size))) for side in image.size)
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))


def _centred(edges: Mask) -> Mask:
    return np.pad(edges, [((SIDE - side) // 2, (SIDE - side + 1) // 2) for side in edges.shape])
