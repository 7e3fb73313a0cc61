"""Which way a shape faces: where its ink lies, less where its mirror image's does.

The encoder's code hardly tells, and an index's vectors are averaged over both ways.
"""

import numpy as np

from inkbus.models.arrays import Bytes, Floats
from inkbus.models.features.field import BINS, SIZE

_BLUR = 2.5
"""Cells of the field."""
_SYMMETRIC = 0.1
"""A shape whose two ways differ by less than about this share faces neither."""


def _samples(centres: Floats) -> Floats:
    return np.asarray(np.exp(-(((np.arange(SIZE) - centres[:, None]) / _BLUR) ** 2) / 2), np.float32)


_ROWS = _samples(np.arange(3.5, SIZE, 8, dtype=np.float32))
_COLUMNS = _samples(np.arange(1.5, SIZE / 2, 4, dtype=np.float32))
"""Of the left half. The right half would say the same."""
_DIRECTIONS = np.array(
    [np.roll([2, 1, 0, 0, 0, 0, 0, 1], shift) for shift in range(0, BINS, 2)], np.float32
).T


def mirrored(field: Bytes) -> Bytes:
    return field[:, ::-1].take(-np.arange(BINS), axis=2)


def pose_of(field: Bytes) -> Floats:
    """`POSE` values, of length up to 1. The mirror image has their negatives."""
    straight, turned = (
        (_COLUMNS @ np.tensordot(_ROWS, each, 1) @ _DIRECTIONS).ravel() for each in (field, mirrored(field))
    )
    length = np.hypot(np.linalg.norm(straight - turned), _SYMMETRIC * np.linalg.norm(straight + turned))
    return np.asarray((straight - turned) / (length + np.float32(1e-6)), np.float32)
