"""Finding a tablet or touchscreen, and reading it through dropped events and unplugging."""

import errno
import fcntl
import logging
import select
import time
from array import array
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from evdev import InputDevice, InputEvent
from evdev import ecodes as e

from inkbus.clients.pen.surface import Mounting
from inkbus.clients.pen.tracker import PENS, SLOT_AXES, Frame, Tracker

FOLDER = Path("/dev/input")
REPLUG_SECONDS = 1.0
_ADVICE = "to read input devices, join the group `input` and log in again"
NONE_FOUND = f"found no tablet or touchscreen; {_ADVICE}"

log = logging.getLogger("inkbus")


def kind_of(device: InputDevice) -> str | None:
    """One of pen, touchscreen and touchpad; None for what cannot draw."""
    has = device.capabilities(absinfo=False)
    axes, keys = set(has.get(e.EV_ABS, ())), set(has.get(e.EV_KEY, ()))
    if not ({e.ABS_X, e.ABS_Y} <= axes or {e.ABS_MT_SLOT, e.ABS_MT_POSITION_X, e.ABS_MT_POSITION_Y} <= axes):
        return None
    if keys & PENS:
        return "pen"
    if e.INPUT_PROP_DIRECT in device.input_props() or (e.BTN_TOUCH in keys and e.BTN_TOOL_FINGER not in keys):
        return "touchscreen"
    return "touchpad" if keys & {e.BTN_TOUCH, e.BTN_LEFT} else None


def listing() -> list[tuple[Path, str, str]]:
    """The path, kind and name of each device that can draw and that this user can read."""
    found = []
    for path in sorted(FOLDER.glob("event*")):
        with suppress(OSError), closing(InputDevice(path)) as device:
            if kind := kind_of(device):
                found.append((path, kind, device.name))
    return found


def choose(path: Path | None) -> InputDevice:
    """Without a path, the only pen, or else the only touchscreen."""
    if path is None:
        found = listing()
        pens, screens = ([each for each in found if each[1] == kind] for kind in ("pen", "touchscreen"))
        best = pens or screens
        if not best:
            raise ValueError(NONE_FOUND)
        if len(best) > 1:
            raise ValueError(
                "name one of these devices: " + ", ".join(f"{p} ({name})" for p, _, name in best)
            )
        path = best[0][0]
    try:
        device = InputDevice(path)
    except OSError as error:
        cause = "not an input device" if error.errno == errno.ENOTTY else error.strerror
        raise ValueError(
            f"{path}: {cause}" + (f"; {_ADVICE}" if error.errno == errno.EACCES else "")
        ) from None
    if kind_of(device) is None:
        device.close()
        raise ValueError(f"{path} ({device.name}) reports no positions to draw with; see `inkbus pen --list`")
    return device


def follow(device: InputDevice, mounting: Mounting, grab: bool) -> Iterator[Frame]:
    """Its frames for ever. When it is unplugged, all lifts, and it is waited for."""
    while True:
        identity = _identity(device)
        try:
            with closing(device):
                if grab:
                    device.grab()
                yield from _frames(device, mounting)
        except OSError as error:
            if error.errno != errno.ENODEV:
                raise
        yield Frame()
        log.warning("%r was unplugged; waiting for it", device.name)
        while (again := _find(identity)) is None:
            time.sleep(REPLUG_SECONDS)
        device = again


def _identity(device: InputDevice) -> tuple[object, ...]:
    """Its path may differ when it comes back."""
    return device.name, device.uniq, device.info, kind_of(device)


def _find(identity: tuple[object, ...]) -> InputDevice | None:
    for path, _, _ in listing():
        with suppress(OSError):
            if _identity(device := InputDevice(path)) == identity:
                return device
            device.close()
    return None


def _frames(device: InputDevice, mounting: Mounting) -> Iterator[Frame]:
    has = device.capabilities()
    axes = dict(has[e.EV_ABS])
    tracker = Tracker(axes, frozenset(has.get(e.EV_KEY, ())), mounting)
    log.info("reading %r at %s", device.name, device.path)
    if tracker.is_guessed:
        log.warning("it does not report its shape; unless it is square, give --aspect, such as 16:9")
    while True:
        # Events that are still queued are older than the state that is asked for, and would undo it.
        while device.read_one() is not None:
            pass
        values = {axis: device.absinfo(axis).value for axis in axes}
        count = axes[e.ABS_MT_SLOT].max + 1 if e.ABS_MT_SLOT in axes else 0
        columns = {axis: _slot_values(device, axis, count) for axis in SLOT_AXES if count and axis in axes}
        slots = [{axis: column[slot] for axis, column in columns.items()} for slot in range(count)]
        tracker.restore(values, set(device.active_keys()), slots)
        for event in _events(device):
            if (event.type, event.code) == (e.EV_SYN, e.SYN_DROPPED):
                break
            if frame := tracker.take(event.type, event.code, event.value):
                yield frame
        # The pen may have lifted meanwhile, so the ink on either side of the gap is not joined.
        yield Frame()


def _events(device: InputDevice) -> Iterator[InputEvent]:
    while True:
        select.select([device.fd], [], [])
        with suppress(BlockingIOError):
            yield from device.read()


def _slot_values(device: InputDevice, axis: int, count: int) -> list[int]:
    """EVIOCGMTSLOTS of linux/input.h, which python-evdev does not wrap, as x86, ARM and RISC-V number it."""
    buffer = array("i", [axis] + [0] * count)
    fcntl.ioctl(device.fd, 2 << 30 | len(buffer) * buffer.itemsize << 16 | ord("E") << 8 | 0x0A, buffer)
    return buffer[1:].tolist()
