"""A model-made input device. Its events go through a pipe to python-evdev's own reader, and it keeps
its state and leaves out unchanged values as the kernel's documentation says that the kernel does."""

import errno
import os
import struct
from collections import defaultdict

from evdev import AbsInfo
from evdev import ecodes as e
from evdev.eventio import EventIO

PEN_KEYS = [e.BTN_TOUCH, e.BTN_TOOL_PEN, e.BTN_TOOL_RUBBER, e.BTN_STYLUS, e.BTN_STYLUS2]


def axis(low, high, resolution=0):
    return AbsInfo(0, low, high, 0, 0, resolution)


PEN_AXES = {e.ABS_X: axis(0, 2000, 10), e.ABS_Y: axis(0, 2000, 10), e.ABS_PRESSURE: axis(0, 1023)}
TOUCH_AXES = PEN_AXES | {
    e.ABS_MT_SLOT: axis(0, 4),
    e.ABS_MT_TRACKING_ID: axis(0, 65535),
    e.ABS_MT_TOOL_TYPE: axis(0, 15),
    e.ABS_MT_POSITION_X: PEN_AXES[e.ABS_X],
    e.ABS_MT_POSITION_Y: PEN_AXES[e.ABS_Y],
}


class Tablet(EventIO):
    uniq, info, path = "", (3, 1, 1, 1), "a pipe"

    def __init__(self, axes=PEN_AXES, keys=PEN_KEYS, name="Tablet", properties=()):
        self.name, self._axes, self._keys, self._properties = name, axes, keys, properties
        self.fd, self._kernel = os.pipe2(os.O_NONBLOCK)
        self.state = defaultdict(int, {(e.EV_ABS, e.ABS_MT_TRACKING_ID, slot): -1 for slot in range(5)})
        self.error = None
        self.askings = 0
        """How often its keys' state was asked for, which is the last that a reader asks."""

    def report(self, *, lost=False, **values):
        """One frame. A repeated name takes a trailing underscore; ABS_ may be left off."""
        events = []
        for name, value in values.items():
            name = name.rstrip("_")
            kind, code = (e.EV_KEY, e.ecodes[name]) if "BTN" in name else (e.EV_ABS, e.ecodes[f"ABS_{name}"])
            slot = self.state[e.EV_ABS, e.ABS_MT_SLOT, 0] if kind == e.EV_ABS and code > e.ABS_MT_SLOT else 0
            if self.state[kind, code, slot] != value:
                self.state[kind, code, slot] = value
                events.append((kind, code, value))
        if not lost:
            self.send(*events, (e.EV_SYN, e.SYN_REPORT, 0))

    def send(self, *events):
        os.write(self._kernel, b"".join(struct.pack("llHHi", 0, 0, *event) for event in events))

    def draw(self, points, tool="BTN_TOOL_PEN"):
        """In millimetres from the top left corner."""
        for x, y in points:
            self.report(**{tool: 1}, X=round(10 * x), Y=round(10 * y), BTN_TOUCH=1)
        self.report(BTN_TOUCH=0, **{tool: 0}, X=0, Y=0)

    def fail(self, error=errno.ENODEV):
        """By default as when it is unplugged."""
        self.error = error
        self.send((e.EV_MSC, e.MSC_SCAN, 0))  # It only wakes the reader.

    def read(self):
        if self.error:
            raise OSError(self.error, os.strerror(self.error))
        return super().read()

    def capabilities(self, absinfo=True):
        return {e.EV_ABS: list(self._axes.items() if absinfo else self._axes), e.EV_KEY: self._keys}

    def input_props(self):
        return self._properties

    def absinfo(self, code):
        return self._axes[code]._replace(value=self.state[e.EV_ABS, code, 0])

    def active_keys(self):
        down = [key for key in self._keys if self.state[e.EV_KEY, key, 0]]
        self.askings += 1
        return down

    def ioctl(self, fd, request, buffer):
        assert (fd, request) == (self.fd, 0x8018450A), "EVIOCGMTSLOTS for a code and five slots"
        for slot in range(5):
            buffer[1 + slot] = self.state[e.EV_ABS, buffer[0], slot]

    def close(self):
        pass
