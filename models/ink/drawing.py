"""A whole drawing, as a file gives it."""

from typing import NamedTuple

from inkbus.models.arrays import Doubles


class Drawing(NamedTuple):
    strokes: list[Doubles]
    """Each (points, 2), or (points, 3) with times in milliseconds. None is empty."""
    label: str | None
    key: str | None
    """The file's own name for the drawing."""
    path: str
    line: int
