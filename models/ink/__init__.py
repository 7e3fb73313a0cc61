"""Ink and its files. Nothing here imports numba."""

from inkbus.models.ink.drawing import Drawing, LabelledObject
from inkbus.models.ink.files import read_bytes, read_drawings
from inkbus.models.ink.points import Points

__all__ = ["Drawing", "LabelledObject", "Points", "read_bytes", "read_drawings"]
