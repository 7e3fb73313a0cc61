"""Ink and its files. Nothing here imports numba."""

from inkbus.models.ink.drawing import Drawing
from inkbus.models.ink.points import Points
from inkbus.models.ink.quickdraw import read_drawings

__all__ = ["Drawing", "Points", "read_drawings"]
