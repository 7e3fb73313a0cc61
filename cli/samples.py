"""A few model-made drawings, built from lines and arcs, for the demo."""

from math import cos, radians, sin

Stroke = list[tuple[float, float]]


def _at(x: float, y: float, radius: float, degrees: float) -> tuple[float, float]:
    return x + radius * cos(radians(degrees)), y + radius * sin(radians(degrees))


def _arc(x: float, y: float, radius: float, start: int = 0, stop: int = 360) -> Stroke:
    return [_at(x, y, radius, degrees) for degrees in range(start, stop + 1, 15)]


SAMPLES: dict[str, list[Stroke]] = {
    "house": [
        [(40, 100), (42, 220), (200, 222), (202, 100)],
        [(25, 102), (120, 15), (160, 50), (160, 15), (185, 15), (185, 72), (216, 100), (25, 102)],
        [(105, 220), (106, 170), (134, 171), (135, 220)],
    ],
    "sun": [_arc(120, 120, 50), *([_at(120, 120, 62, a), _at(120, 120, 110, a)] for a in range(5, 360, 45))],
    "umbrella": [
        [*_arc(120, 110, 100, 180, 360), (20, 110)],
        [(120, 110), *_arc(100, 220, 20, 0, 180)],
    ],
    "smiley face": [
        _arc(120, 120, 100),
        [(85, 75), (85, 105)],
        [(155, 75), (155, 105)],
        _arc(120, 120, 62, 25, 160),
    ],
    "envelope": [
        [(10, 20), (240, 22), (238, 160), (12, 158), (10, 20)],
        [(10, 20), (124, 105), (240, 22)],
    ],
}
