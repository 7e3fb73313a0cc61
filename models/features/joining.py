"""Some programs send or save each segment of a line as a stroke of its own. This makes them lines again."""

from collections import defaultdict

import numpy as np

from inkbus.models.arrays import Doubles

MIN_SEGMENTS = 6

Point = tuple[float, ...]


def rejoined(strokes: list[Doubles]) -> list[Doubles]:
    """The same list, unless most of it is single segments. Only ends that are the very same point are joined.

    Their order and direction do not matter.
    """
    pieces = [stroke for stroke in strokes if len(stroke) <= 2]
    if len(pieces) < max(MIN_SEGMENTS, len(strokes) / 2):
        return strokes
    segments = sorted(sorted((tuple(ends[0]), tuple(ends[-1]))) for ends in map(np.ndarray.tolist, pieces))
    onward: dict[Point, list[Point]] = defaultdict(list)
    for first, last in segments:
        if first != last:
            onward[first].append(last)
            onward[last].append(first)
    lines = [[first] for first, last in segments if first == last and first not in onward]
    # Loose ends come first, so that only closed lines are begun in the middle.
    for start in sorted(onward, key=lambda point: len(onward[point]) % 2 == 0):
        while onward[start]:
            lines.append(line := [start])
            while onward[line[-1]]:
                line.append(onward[line[-1]].pop())
                onward[line[-1]].remove(line[-2])
    return [stroke for stroke in strokes if len(stroke) > 2] + [np.array(line) for line in lines]
