"""Comparing ink by where it lies, and drawing it as a picture."""

import numpy as np
import pillow_heif
from PIL import Image, ImageDraw
from scipy.spatial import KDTree

from inkbus.models.ink import read_drawings

pillow_heif.register_heif_opener()  # For saving.

HOUSE = [
    np.array(stroke, float)
    for stroke in (
        [(20, 90), (20, 180), (180, 180), (180, 90), (20, 90), (100, 20), (180, 90)],
        [(80, 180), (80, 125), (120, 125), (120, 180)],
    )
]
"""Within 200 x 200."""
COMPRESSED_SCENE = (
    "N4IgLgngDgpiBcIYA8DGBDANgSwCYCd0B3EAGhAGcB7AV31TkUGpnQXg3AAPbKUxgFsYA7MBQQBtUJFg"
    "IQOfnHJQq2QcPgiRARk1b1pAAwBdUiICspAJz79AX2tA"
)
"""An Excalidraw scene of one line, from compressToBase64 of lz-string 1.5.0."""


def strokes_in(path, content=None):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    (drawing,) = read_drawings([path])
    return drawing.strokes


def distance(ours, theirs):
    """The furthest that a point on either drawing's lines is from the other's."""
    a, b = _dense(ours), _dense(theirs)
    return max(KDTree(a).query(b)[0].max(), KDTree(b).query(a)[0].max())


def length(strokes):
    return sum(np.hypot(*np.diff(stroke, axis=0).T).sum() for stroke in strokes)


def _dense(strokes):
    lines = [np.array([*stroke, stroke[-1]], float)[:, :2] for stroke in strokes]
    return np.concatenate([np.linspace(line[:-1], line[1:], 400).reshape(-1, 2) for line in lines])


def painted(strokes, width, ink="black", paper="white", side=200):
    """With a round pen, smoothed."""
    image = Image.new("RGBA", (3 * side, 3 * side), paper)
    pen = ImageDraw.Draw(image)
    for stroke in strokes:
        pen.line([tuple(3 * point) for point in stroke], ink, round(3 * width))
        for point in stroke:
            pen.circle(tuple(3 * point), 1.5 * width - 0.5, ink)
    return image.reduce(3)
