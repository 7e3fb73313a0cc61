import math
import signal

import numpy as np
import pytest

from inkbus.clients import Client, Closed, ProtocolError, Subscriber, UnavailableError
from tests.support.daemon import Daemon, QuickDaemon
from tests.support.drawings import HOUSE, SUN, guesses
from tests.support.wire import Wire


def test_the_client_gives_what_the_library_gives(client, model, name):
    canvas = client.open(name, top=3)
    for stroke in HOUSE:
        canvas.add_stroke(np.array(stroke), wait=False)
    expected = guesses(model.recognize(HOUSE, model.options(top=3)))
    assert guesses(canvas.result()) == guesses(client.recognize(map(np.array, HOUSE), top=3)) == expected


def test_one_client_keeps_many_canvases_apart(client, name):
    house, sun = client.open(f"{name}-house"), client.open(f"{name}-sun")
    for canvas, strokes in (house, HOUSE), (sun, SUN):
        for stroke in strokes:
            canvas.add_stroke(stroke, wait=False)
    assert [canvas.result().labels[0].label for canvas in (sun, house)] == ["sun", "house"]


def test_more_events_than_any_queue_holds_lose_no_ink(client, model, name):
    canvas, points = client.open(name), np.random.default_rng(0).normal(size=(6000, 2)).cumsum(0)
    for point in points:
        canvas.add_stroke([point], done=False, wait=False)
    assert guesses(canvas.result()) == guesses(model.recognize([points]))


@pytest.mark.parametrize(
    ("mistake", "code", "field"),
    [
        (lambda canvas: canvas.add_stroke([(1, math.nan)]), "bad_field", "points"),
        (lambda canvas: canvas.add_stroke([]), "bad_field", "points"),
        (lambda canvas: canvas.erase(5), "unknown_stroke", "stroke"),
        (lambda canvas: canvas.configure(labels=["unicorn"]), "unknown_label", "labels"),
        (lambda canvas: canvas.configure(labels="cat"), "bad_field", "labels"),
    ],
)
def test_a_canvas_goes_on_after_a_refusal(client, model, name, mistake, code, field):
    canvas = client.open(name, top=2)
    canvas.add_stroke(HOUSE[0])
    with pytest.raises(ProtocolError) as refusal:
        mistake(canvas)
    assert (refusal.value.code, refusal.value.field) == (code, field)
    assert guesses(canvas.add_stroke(HOUSE[1])) == guesses(model.recognize(HOUSE[:2]))[:2]


@pytest.mark.parametrize("take_back", [lambda canvas: canvas.undo(), lambda canvas: canvas.erase(0)])
@pytest.mark.parametrize("lifts", [False, True])
def test_after_an_undo_in_mid_stroke_the_next_ink_shows(client, model, name, take_back, lifts):
    canvas = client.open(name)
    canvas.add_stroke(SUN[0], done=False)
    take_back(canvas)
    if lifts:
        assert canvas.add_stroke([]).labels == []
    assert guesses(canvas.add_stroke(iter(HOUSE[0]))) == guesses(model.recognize(HOUSE[:1]))


def test_a_subscriber_hears_that_a_killed_daemons_canvases_are_lost(monkeypatch):
    monkeypatch.setattr("inkbus.clients.subscriber.GRACE_SECONDS", 0.1)
    with QuickDaemon() as daemon, Wire(daemon.listen) as pen, Subscriber(daemon.publish) as updates:
        for name in "left", "closed":
            pen.ask("sync", canvas=name, epoch="e", seq=1, strokes=[])
            assert updates.receive(30).canvas == name
        pen.ask("close", canvas="closed")
        assert updates.receive(30).reason == "closed"
        daemon.stop(signal.SIGKILL)
        assert updates.receive(30) == Closed(canvas="left", epoch="e", reason="lost")
        assert updates.receive(0.3) is None


def test_a_closed_canvas_refuses_ink(client, name):
    with client.open(name) as canvas:
        canvas.add_stroke(HOUSE[0])
    with pytest.raises(ProtocolError, match="was closed"):
        canvas.add_stroke(HOUSE[1])


def test_silence_is_explained(short_folder):
    with Client(f"ipc://{short_folder}/nobody", timeout=0.1) as client:  # noqa: SIM117
        with pytest.raises(UnavailableError, match="inkbus serve"):
            client.open("a")


def test_pen_and_subscriber_outlive_an_outage_in_mid_stroke(model):
    with (
        Daemon() as daemon,
        Client(daemon.listen) as client,
        Subscriber(daemon.publish) as updates,
    ):
        canvas = client.open("a", exclude=["barn"])
        canvas.add_stroke(HOUSE[0])
        canvas.add_stroke(HOUSE[1][:1], done=False)
        daemon.stop(signal.SIGKILL)
        client._connection.timeout = 0.1
        with pytest.raises(UnavailableError):
            canvas.add_stroke(HOUSE[1][1:])
        daemon.start()
        client._connection.timeout = 30
        result = canvas.add_stroke(HOUSE[2])
        assert guesses(result) == guesses(model.recognize(HOUSE, model.options(exclude=["barn"])))
        assert result in iter(lambda: updates.receive(30), None)
