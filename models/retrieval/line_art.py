"""Telling a picture of a line drawing from a photo."""

import numpy as np
from PIL import Image, ImageFilter

PAPER = 0.78
"""The share of the picture that is plain background, at least."""
THICKEST = 0.03
"""A line's width, as a share of the picture's long side."""


def is_line_art(image: Image.Image) -> bool:
    """Thin lines on a plain ground. In doubt it is a photo, which the regions of a drawing also suit."""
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
