"""From a device's own counts to the upright drawing."""

from typing import NamedTuple

from evdev import AbsInfo

ASSUMED_WIDTH = 250.0
"""Millimetres, where a device reports no resolution. Only the eraser's reach depends on it."""


class Mounting(NamedTuple):
    quarter_turns: int = 0
    """How far the device has been turned clockwise."""
    aspect: float | None = None
    """Its width over its height before it was turned, in place of what it reports."""


class Surface:
    def __init__(self, x: AbsInfo, y: AbsInfo, mounting: Mounting) -> None:
        spans = x.max - x.min, y.max - y.min
        if min(spans) <= 0:
            raise ValueError("the device reports an axis without a range")
        has_resolution = x.resolution > 0 and y.resolution > 0
        width = spans[0] / x.resolution if has_resolution else ASSUMED_WIDTH
        height = spans[1] / y.resolution if has_resolution else width * spans[1] / spans[0]
        if mounting.aspect:
            height = width / mounting.aspect
        self.is_guessed = not (has_resolution or mounting.aspect) and spans[0] == spans[1]
        """Many touchscreens count to 4095 along both sides, whatever their shape."""
        self._origin = x.min, y.min
        self._scale = width / spans[0], height / spans[1]
        self._middle = complex(width, height) / 2
        self._turn = 1j ** (mounting.quarter_turns % 4)

    def place(self, x: int, y: int) -> complex:
        """Millimetres right of the middle, and below it."""
        point = complex((x - self._origin[0]) * self._scale[0], (y - self._origin[1]) * self._scale[1])
        return (point - self._middle) * self._turn
