"""Ink and its files. Nothing here imports numba."""

from inkbus.models.ink.drawing import Drawing
from inkbus.models.ink.files import read_drawings
from inkbus.models.ink.points import Points

__all__ = ["Drawing", "Points", "read_drawings"]
