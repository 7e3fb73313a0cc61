"""Sending a recorded drawing as its pen did."""

import time
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import dist

from inkbus.clients import Canvas, Recognition

Stroke = Sequence[Sequence[float]]

CHUNK_SECONDS = 0.05
LONGEST_PAUSE = 3.0
CROSSING_SECONDS = 0.5
"""Where no times were recorded, how long the pen takes to cross the drawing."""


def chunks(strokes: Sequence[Stroke]) -> Iterator[tuple[float, Stroke, bool]]:
    """Seconds from the start, the points due by then, and whether they end their stroke."""
    pauses = _pauses([point for stroke in strokes for point in stroke])
    clock = sent = 0.0
    for stroke in strokes:
        start = 0
        for stop in range(1, len(stroke) + 1):
            clock += next(pauses)
            if stop == len(stroke) or clock - sent >= CHUNK_SECONDS:
                yield clock, stroke[start:stop], stop == len(stroke)
                start, sent = stop, clock


def _pauses(points: Stroke) -> Iterator[float]:
    size = max(max(p[axis] for p in points) - min(p[axis] for p in points) for axis in (0, 1)) or 1.0
    yield 0.0
    for a, b in pairwise(points):
        pause = (
            (b[2] - a[2]) / 1000 if len(a) == len(b) == 3 else CROSSING_SECONDS * dist(a[:2], b[:2]) / size
        )
        yield min(max(pause, 0.0), LONGEST_PAUSE)


def draw_at_pace(canvas: Canvas, strokes: Sequence[Stroke]) -> Iterator[tuple[Recognition, bool]]:
    """Each chunk's recognition, and whether the pen lifted."""
    start = time.monotonic()
    for due, points, done in chunks(strokes):
        time.sleep(max(0.0, start + due - time.monotonic()))
        yield canvas.add_stroke(points, done=done), done
