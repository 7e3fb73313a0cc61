"""Telling a picture of a line drawing from a photo."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from inkbus.models.errors import InkError
from inkbus.models.ink.formats import PICTURE_SUFFIXES
from inkbus.models.ink.pictures import open_picture

PAPER = 0.78
"""The share of the picture that is plain background, at least."""
THICKEST = 0.03
"""A line's width, as a share of the picture's long side."""
NEIGHBOURS = 5


def is_drawing(path: Path, image: Image.Image) -> bool:
    """Line art in a folder of line art. Among photos it is one too, such as of scissors on white."""
    return is_line_art(image) and _holds_line_art(path.parent, path.parent.stat().st_mtime_ns)


@lru_cache(64)
def _holds_line_art(folder: Path, _modified: int) -> bool:
    pictures = sorted(path for path in folder.iterdir() if path.suffix.lower() in PICTURE_SUFFIXES)
    votes = []
    for path in pictures[:: max(1, len(pictures) // NEIGHBOURS)]:
        with suppress(InkError):
            votes.append(is_line_art(open_picture(path, 320)[0]))
    return 2 * sum(votes) >= len(votes)


def is_line_art(image: Image.Image) -> bool:
    """Thin lines on a plain ground."""
    rgb = np.asarray(image, np.int16)
    apart = np.abs(rgb - np.median(rgb[::4, ::4], axis=(0, 1)).astype(np.int16)).max(2)
    peak = np.percentile(apart, 99.8)
    if peak < 40 or (apart < 0.12 * peak).mean() < PAPER:
        return False
    ink = apart > 0.25 * peak
    around = np.asarray(
        Image.fromarray(ink * np.uint8(255)).filter(ImageFilter.BoxBlur(THICKEST * max(image.size) / 2))
    )
    return bool((around[ink] > 240).mean() < 0.02)
