"""A photo's colours, and how strongly and in which direction they change."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.color import rgb2lab

from inkbus.models.arrays import Bytes, Floats

_CHANNEL_GAINS = np.array([1.0, 1.6, 1.6], np.float32)[:, None, None]
"""A change of colour marks an object's edge more surely than a change of light."""
_FINE, _COARSE = 0.8, 2.0
"""Pixels of blur before the gradient is taken."""


class Contrast(NamedTuple):
    lab: Floats
    """(3, height, width)"""
    detail: Floats
    """The gradient's size at the fine scale, which tells smooth from textured."""
    strength: Floats
    """The gradient's size over both scales."""
    direction: Floats
    """Of the edge, in radians."""


def contrast_of(rgb: Bytes) -> Contrast:
    lab = np.ascontiguousarray(rgb2lab(rgb / np.float32(255)).transpose(2, 0, 1)) * _CHANNEL_GAINS
    fine, coarse = (scale * structure(_blurred(lab, scale)) for scale in (_FINE, _COARSE))
    both = _blurred(fine + coarse, _FINE)
    detail = _size(fine)
    return Contrast(lab, detail, (_size(both) + detail) / 2, (np.arctan2(both[1], both[0]) + np.pi) / 2)


def structure(channels: Floats) -> Floats:
    """The gradient squared as a complex number, summed over channels: (2, height, width).

    Squaring doubles its angle, so the two sides of a line agree rather than cancel.
    """
    down, right = np.gradient(channels, axis=(1, 2))
    return np.stack([(right * right - down * down).sum(0), 2 * (right * down).sum(0)])


def _blurred(channels: Floats, pixels: float) -> Floats:
    return np.asarray(ndimage.gaussian_filter(channels, (0, pixels, pixels), truncate=2.5, mode="nearest"))


def _size(squared: Floats) -> Floats:
    return np.asarray(np.sqrt(np.sqrt(squared[0] ** 2 + squared[1] ** 2)))
