"""No tablet was at hand: these sequences follow the kernel's documentation of its events."""

import errno
import queue
import signal
import threading
import time
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

e = pytest.importorskip("evdev.ecodes")

from inkbus.cli.main import app  # noqa: E402
from inkbus.clients.pen import contacts, device  # noqa: E402
from inkbus.clients.pen.surface import Mounting, Surface  # noqa: E402
from tests.support.daemon import QuickDaemon, eventually, inkbus  # noqa: E402
from tests.support.ink import HOUSE  # noqa: E402
from tests.support.tablet import PEN_AXES, TOUCH_AXES, Tablet, axis  # noqa: E402


@pytest.fixture(autouse=True)
def plugged(tmp_path, monkeypatch):
    """The devices that there are, by file name. No real one can be opened."""
    devices = {}

    def open_device(path):
        if devices[path.name].error == errno.ENODEV:
            raise FileNotFoundError
        return devices[path.name]

    def plug(name, tablet):
        devices[name] = tablet
        (tmp_path / name).touch()
        return tablet

    monkeypatch.setattr(device, "FOLDER", tmp_path)
    monkeypatch.setattr(device, "REPLUG_SECONDS", 0.01)
    monkeypatch.setattr(device, "InputDevice", open_device)
    ioctl = lambda fd, *rest: next(d for d in devices.values() if d.fd == fd).ioctl(fd, *rest)  # noqa: E731
    monkeypatch.setattr(device, "fcntl", SimpleNamespace(ioctl=ioctl))
    plug.devices = devices
    return plug


class Session:
    """What `inkbus pen` runs, on a thread."""

    def __init__(self, tablet, address, name, pause=None):
        self.results = queue.SimpleQueue()
        self.thread = threading.Thread(target=self._run, args=(tablet, address, name, pause), daemon=True)
        self.thread.start()
        eventually(lambda: tablet.askings)

    def _run(self, tablet, address, name, pause):
        with suppress(OSError), closing(contacts.PenClient(address, timeout=3)) as client:
            page = client.open(name)
            for result in contacts.stream(device.follow(tablet, Mounting(), False), page, pause):
                ink = [[(round(x + 100), round(y + 100)) for x, y in s.points] for s in page.strokes]
                self.results.put((result, ink))

    def ink(self):
        """At the next lift, in millimetres from the top left corner."""
        return self.results.get(timeout=30)[1]

    def labels(self):
        return self.results.get(timeout=30)[0].labels


@pytest.fixture
def start(plugged, daemon, name):
    sessions = []

    def start(tablet, address=daemon.listen, pause=None):
        sessions.append(Session(plugged("event1", tablet), address, name, pause))
        return sessions[-1]

    yield start
    for tablet in plugged.devices.values():
        tablet.fail(errno.EIO)
    for session in sessions:
        session.thread.join()


@pytest.mark.parametrize(
    ("x", "y", "mounting", "top_right"),
    [
        (axis(0, 4000, 20), axis(0, 4000, 40), Mounting(), 100 - 50j),
        (axis(-100, 100, 1), axis(900, 1000, 1), Mounting(), 100 - 50j),
        (axis(0, 4000, 20), axis(0, 4000, 40), Mounting(1), 50 + 100j),
        (axis(0, 4000, 20), axis(0, 4000, 40), Mounting(2), -100 + 50j),
        (axis(0, 4000, 20), axis(0, 4000, 40), Mounting(3), -50 - 100j),
        (axis(0, 1000), axis(0, 400), Mounting(), 125 - 50j),
        (axis(0, 4095), axis(0, 4095), Mounting(0, 2.5), 125 - 50j),
    ],
)
def test_counts_become_upright_millimetres(x, y, mounting, top_right):
    assert Surface(x, y, mounting).place(x.max, y.min) == pytest.approx(top_right)


def test_a_pen_draws_only_while_it_touches(start):
    pen = start(tablet := Tablet())
    tablet.report(BTN_TOOL_PEN=1, X=50, Y=50)
    tablet.report(X=100, Y=100, BTN_TOUCH=1)
    tablet.report(PRESSURE=300, BTN_STYLUS2=1)
    tablet.report(X=200, BTN_STYLUS2=0)
    tablet.report(Y=300)
    tablet.report(BTN_TOUCH=0, X=900)
    assert pen.ink() == [[(10, 10), (20, 10), (20, 30)]]


def test_pressure_stands_in_for_a_missing_touch_key(start):
    pen = start(tablet := Tablet(keys=[e.BTN_TOOL_PEN]))
    for x, pressure in (10, 5), (20, 400), (30, 90), (40, 0):
        tablet.report(BTN_TOOL_PEN=1, X=10 * x, PRESSURE=pressure)
    assert pen.ink() == [[(20, 0), (30, 0)]]


def test_the_eraser_end_and_the_buttons(start):
    pen = start(tablet := Tablet())
    upright, far, dot = [(50, 0), (50, 100)], [(150, 0), (150, 100)], [(100, 51)]
    for points in upright, far, dot:
        tablet.draw(points)
        pen.ink()
    tablet.draw([(10, 50), (120, 50)], "BTN_TOOL_RUBBER")
    assert pen.ink() == [far]
    tablet.report(BTN_STYLUS=1)
    assert pen.ink() == [far, dot]
    tablet.report(BTN_STYLUS2=1)
    assert pen.ink() == []


def test_each_finger_has_its_stroke_and_a_palm_none(start):
    pen = start(screen := Tablet(TOUCH_AXES, [e.BTN_TOUCH]))
    screen.report(MT_TRACKING_ID=45, MT_POSITION_X=100, MT_POSITION_Y=100, BTN_TOUCH=1, X=100, Y=100)
    screen.report(MT_SLOT=1, MT_TRACKING_ID=46, MT_POSITION_X=500, MT_POSITION_Y=500)
    screen.report(MT_SLOT=0, MT_POSITION_X=200, MT_SLOT_=1, MT_POSITION_Y=600, X=200)
    screen.report(MT_SLOT=2, MT_TRACKING_ID=47, MT_POSITION_X=900, MT_POSITION_Y=900)
    screen.report(MT_TOOL_TYPE=2)  # A palm, which stays one.
    screen.report(MT_TOOL_TYPE=0, MT_POSITION_X=950)
    # A new contact takes over a slot, and keeps the slot's y.
    screen.report(MT_SLOT=0, MT_TRACKING_ID=48, MT_POSITION_X=700)
    screen.report(MT_TRACKING_ID=-1, MT_SLOT=1, MT_TRACKING_ID_=-1)
    assert pen.ink() == [[(10, 10), (20, 10)], [(50, 50), (50, 60)], [(70, 10)]]


def test_a_hand_that_lands_before_its_pen_leaves_no_ink(start):
    pen = start(screen := Tablet(TOUCH_AXES))
    screen.report(MT_TRACKING_ID=1, MT_POSITION_X=900, MT_POSITION_Y=900)
    screen.draw([(10, 10), (20, 20)])
    assert pen.ink() == [[(10, 10), (20, 20)]]


def test_after_dropped_events_the_state_is_asked_for_and_no_gap_is_bridged(start):
    pen = start(screen := Tablet(TOUCH_AXES, [e.BTN_TOUCH]))
    screen.report(MT_TRACKING_ID=1, MT_POSITION_X=100, MT_POSITION_Y=100)
    screen.report(
        lost=True, MT_TRACKING_ID=-1, MT_SLOT=3, MT_TRACKING_ID_=2, MT_POSITION_X=800, MT_POSITION_Y=800
    )
    screen.send((e.EV_SYN, e.SYN_DROPPED, 0), (e.EV_ABS, e.ABS_MT_POSITION_Y, 5), (e.EV_SYN, e.SYN_REPORT, 0))
    assert pen.ink() == [[(10, 10)]]
    eventually(lambda: screen.askings == 2)
    screen.report(MT_POSITION_X=900)
    screen.report(MT_TRACKING_ID=-1)
    assert pen.ink() == [[(10, 10)], [(90, 80)]]


def test_a_drawing_outlives_unplugging_and_the_daemon(start, plugged):
    with QuickDaemon() as daemon:
        pen = start(tablet := Tablet(), daemon.listen)
        for x, y in HOUSE[0]:
            tablet.report(BTN_TOOL_PEN=1, BTN_TOUCH=1, X=int(10 * x), Y=int(10 * y))
        eventually(lambda: daemon.metric("inkbus_points") == len(HOUSE[0]))
        tablet.fail()
        assert len(pen.ink()) == 1
        daemon.stop(signal.SIGKILL)
        plugged("event2", Tablet(name="Another"))
        again = plugged("event3", Tablet())
        eventually(lambda: again.askings)
        again.draw(HOUSE[1])
        daemon.start()
        assert pen.labels()[0].label == "house"


def test_a_rest_ends_the_drawing_but_a_resting_pen_does_not(start):
    pen = start(tablet := Tablet(), pause=0.05)
    tablet.report(BTN_TOUCH=1, X=100, Y=100)
    time.sleep(0.4)
    tablet.draw([(20, 20)])
    assert [pen.ink(), pen.ink()] == [[[(10, 10), (20, 20)]], []]


def test_a_pen_is_chosen_before_a_touchscreen_and_never_a_touchpad(plugged, tmp_path):
    plugged("event0", Tablet({}, [e.KEY_A], "Keyboard"))
    plugged("event1", Tablet(TOUCH_AXES, [e.BTN_TOUCH, e.BTN_TOOL_FINGER], "Touchpad"))
    plugged("event2", Tablet(PEN_AXES, [e.BTN_TRIGGER], "Joystick"))
    with pytest.raises(ValueError, match="found no tablet"):
        device.choose(None)
    with pytest.raises(ValueError, match=r"\(Keyboard\) reports no positions"):
        device.choose(tmp_path / "event0")
    plugged("event3", Tablet(TOUCH_AXES, [], "Screen", [e.INPUT_PROP_DIRECT]))
    assert device.choose(None).name == "Screen"
    plugged("event4", Tablet())
    assert device.choose(None).name == "Tablet"
    plugged("event5", Tablet(name="Second"))
    with pytest.raises(ValueError, match=r"name one of these devices: .*event4 .*event5"):
        device.choose(None)


def test_the_command_reads_a_turned_tablet(plugged, daemon, monkeypatch):
    tablet, lines = plugged("event1", Tablet()), []
    strokes = [[(y, 200 - x) for x, y in stroke] for stroke in HOUSE]

    def draw_next(line=None):
        lines.append(line)
        eventually(lambda: tablet.askings)
        tablet.draw(strokes.pop(0)) if strokes else tablet.fail(errno.EIO)

    monkeypatch.setattr("inkbus.cli.commands.pen.say_json", draw_next)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("logging.basicConfig", lambda **_: None)
    threading.Thread(target=draw_next).start()
    with pytest.raises(OSError, match="Input/output"):
        app(
            ["pen", "--connect", daemon.listen, "--rotate", "90", "--top", "1", "--json"],
            standalone_mode=False,
        )
    assert [guess["label"] for guess in lines[-1]["labels"]] == ["house"]


def test_the_command_names_a_file_that_is_no_device(tmp_path):
    (tmp_path / "plain").touch()
    assert inkbus("pen", tmp_path / "plain").stderr == f"inkbus: {tmp_path / 'plain'}: not an input device\n"
