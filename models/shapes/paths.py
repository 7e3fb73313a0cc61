"""An object's clean geometry as lines to draw or to measure against."""

import cmath

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.ink import figures
from inkbus.models.recognition.results import Geometry
from inkbus.models.shapes import BOXES
from inkbus.models.shapes.geometry import Path, as_path, closed

_BARB = cmath.rect(1, 0.44)


def pair(z: complex) -> tuple[float, float]:
    return z.real, z.imag


def lines(label: str, shape: Geometry) -> list[Path]:
    """One line, but two for a cross. An arrow's heads are not among them."""
    if shape.centre is not None and shape.radii is not None:
        x, y = shape.radii
        ring: Doubles = figures.ellipse(0, 0, x, y)
        if label == "stadium":
            ring = figures.rectangle(-x, -y, 2 * x, 2 * y, min(x, y), min(x, y))
        return [as_path(ring) * cmath.rect(1, shape.angle or 0) + complex(*shape.centre)]
    points = as_path(np.array(shape.points))
    return [points[:2], points[2:]] if label == "cross" else [closed(points) if label in BOXES else points]


def barbs(shaft: Path, size: float) -> Path:
    """An open head at the end of a line."""
    back = cmath.rect(size, cmath.phase(shaft[-2] - shaft[-1]))
    return np.array([shaft[-1] + back * _BARB, shaft[-1], shaft[-1] + back / _BARB])


def frame(box: tuple[float, float, float, float]) -> Path:
    left, top, right, bottom = box
    return as_path(figures.rectangle(left, top, right - left, bottom - top))
