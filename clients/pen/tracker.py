"""From the kernel's events to what touches the surface. It does no I/O.

It follows the kernel's Documentation/input/event-codes.rst and multi-touch-protocol.rst. An event is sent
only when a value changes, and the values hold together only at each SYN_REPORT.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from evdev import AbsInfo
from evdev import ecodes as e

from inkbus.clients.pen.surface import Mounting, Surface

PENS = frozenset(
    (e.BTN_TOOL_PEN, e.BTN_TOOL_RUBBER, e.BTN_TOOL_BRUSH, e.BTN_TOOL_PENCIL, e.BTN_TOOL_AIRBRUSH)
)
SLOT_AXES = e.ABS_MT_TRACKING_ID, e.ABS_MT_POSITION_X, e.ABS_MT_POSITION_Y, e.ABS_MT_TOOL_TYPE
MT_TOOL_PALM = 2
"""From linux/input.h; python-evdev lacks it."""
LIGHTEST = 0.03
"""The share of full pressure that counts as touching, on a device without BTN_TOUCH."""


class Frame(NamedTuple):
    """The surface at one moment. A contact that is no longer listed has lifted."""

    drawing: Mapping[Hashable, complex] = {}
    palms: frozenset[Hashable] = frozenset()
    """Contacts whose ink, if they have left any, was a mistake."""
    eraser: complex | None = None
    undo: bool = False
    clear: bool = False


class Tracker:
    def __init__(self, axes: Mapping[int, AbsInfo], keys: frozenset[int], mounting: Mounting) -> None:
        """`axes` and `keys` are those that the device has."""
        self._surface = Surface(axes[e.ABS_X], axes[e.ABS_Y], mounting) if e.ABS_Y in axes else None
        self._touch_surface = None
        # A multitouch device without slots also reports its first finger as ABS_X and ABS_Y.
        if e.ABS_MT_SLOT in axes:
            self._touch_surface = Surface(axes[e.ABS_MT_POSITION_X], axes[e.ABS_MT_POSITION_Y], mounting)
        self.is_guessed = any(each.is_guessed for each in (self._surface, self._touch_surface) if each)
        # Some touchscreens report a touch as a mouse's button.
        self._contact = next((key for key in (e.BTN_TOUCH, e.BTN_LEFT) if key in keys), None)
        pressure = axes.get(e.ABS_PRESSURE)
        self._lightest = pressure.min + LIGHTEST * (pressure.max - pressure.min) if pressure else 0
        self._values: defaultdict[int, int] = defaultdict(int)
        self._slots: defaultdict[int, dict[int, int]] = defaultdict(dict)
        self._down: set[int] = set()
        self._pressed: set[int] = set()
        self._palms: frozenset[Hashable] = frozenset()

    def restore(self, values: Mapping[int, int], down: set[int], slots: list[dict[int, int]]) -> None:
        """Take the device's state as it was asked for: at the start, and after events were dropped."""
        self._values = defaultdict(int, values)
        self._slots = defaultdict(dict, enumerate(slots))
        self._down, self._pressed = down, set()

    def take(self, kind: int, code: int, value: int) -> Frame | None:
        if kind == e.EV_ABS and code in SLOT_AXES:
            self._slots[self._values[e.ABS_MT_SLOT]][code] = value
        elif kind == e.EV_ABS:
            self._values[code] = value
        elif kind == e.EV_KEY and value == 0:
            self._down.discard(code)
        elif kind == e.EV_KEY and value == 1:
            self._down.add(code)
            self._pressed.add(code)
        elif (kind, code) == (e.EV_SYN, e.SYN_REPORT):
            return self._frame()
        return None

    def _frame(self) -> Frame:
        pen_is_near = not PENS.isdisjoint(self._down)
        drawing: dict[Hashable, complex] = {}
        palms: set[Hashable] = set()
        for number, slot in self._slots.items():
            if self._touch_surface and (tracking := slot.get(e.ABS_MT_TRACKING_ID, -1)) >= 0:
                contact, tool = (number, tracking), slot.get(e.ABS_MT_TOOL_TYPE)
                if pen_is_near or tool == MT_TOOL_PALM or contact in self._palms:
                    palms.add(contact)
                else:
                    x, y = slot.get(e.ABS_MT_POSITION_X, 0), slot.get(e.ABS_MT_POSITION_Y, 0)
                    drawing[contact] = self._touch_surface.place(x, y)
        eraser = None
        # Beside slots, ABS_X only repeats the first finger, unless a pen is near.
        if self._surface and (pen_is_near or not self._touch_surface) and self._is_touching():
            point = self._surface.place(self._values[e.ABS_X], self._values[e.ABS_Y])
            if e.BTN_TOOL_RUBBER in self._down:
                eraser = point
            else:
                drawing["tip"] = point
        pressed, self._pressed, self._palms = self._pressed, set(), frozenset(palms)
        return Frame(drawing, self._palms, eraser, e.BTN_STYLUS in pressed, e.BTN_STYLUS2 in pressed)

    def _is_touching(self) -> bool:
        if self._contact is None:
            return bool(self._values[e.ABS_PRESSURE] > self._lightest)
        return self._contact in self._down
