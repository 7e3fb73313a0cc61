"""Ellipses and rectangles as closed lines."""

import math

import numpy as np

from inkbus.models.arrays import Doubles


def ellipse(x: float, y: float, rx: float, ry: float) -> Doubles:
    angles = np.linspace(0, 2 * math.pi, 65)
    return np.column_stack([x + rx * np.cos(angles), y + ry * np.sin(angles)])


def rectangle(x: float, y: float, width: float, height: float, rx: float = 0, ry: float = 0) -> Doubles:
    """Closed, with its corners rounded by `rx` and `ry`."""
    right, bottom = x + width, y + height
    rx, ry = min(rx, width / 2), min(ry, height / 2)
    if rx <= 0 or ry <= 0:
        return np.array([(x, y), (right, y), (right, bottom), (x, bottom), (x, y)], np.float64)
    ring = ellipse(0, 0, rx, ry)
    centres = (right - rx, bottom - ry), (x + rx, bottom - ry), (x + rx, y + ry), (right - rx, y + ry)
    corners = [ring[16 * i : 16 * i + 17 : 2] + centre for i, centre in enumerate(centres)]
    return np.vstack([*corners, corners[0][:1]])
