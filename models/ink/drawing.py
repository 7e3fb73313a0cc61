"""A whole drawing, as a file gives it."""

from collections.abc import Callable
from typing import NamedTuple

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError


class LabelledObject(NamedTuple):
    """One of the things on a page that holds several."""

    label: str
    strokes: tuple[int, ...]
    """Places in the drawing's `strokes`."""


class Drawing(NamedTuple):
    strokes: list[Doubles]
    """Each (points, 2), or (points, 3) with times in milliseconds. None is empty."""
    label: str | None
    key: str | None
    """The file's own name for the drawing."""
    path: str
    line: int
    """Its line in ndjson or CSV; in other formats its place among the file's drawings, from 1."""
    objects: tuple[LabelledObject, ...] = ()


class Entry(NamedTuple):
    """What a format's reader knows of a drawing before it is known to be wanted."""

    strokes: Callable[[], list[Doubles]]
    label: str | None = None
    key: str | None = None
    line: int = 0
    """0 for a file's only drawing."""
    objects: Callable[[], tuple[LabelledObject, ...]] = tuple


class PlacedError(InkError):
    """A fault on a known line of a file."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line, self.cause = line, cause

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"
