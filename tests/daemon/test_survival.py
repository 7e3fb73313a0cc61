"""Clients that misbehave, and a daemon that is killed. benchmarks/abuse.py times a pen beside them."""

import signal
from contextlib import ExitStack
from itertools import islice

import msgpack
import numpy as np
import pytest
import zmq

from inkbus.clients import Client, Subscriber
from inkbus.protocol import limits
from inkbus.protocol.codec import decode_request
from inkbus.protocol.errors import ProtocolError
from tests.support.daemon import QuickDaemon, eventually
from tests.support.drawings import HOUSE, guesses, random_drawing
from tests.support.mangle import mangled
from tests.support.wire import Wire

MEGABYTE = 2**20
HUGE = np.random.default_rng(0).normal(size=(limits.MAX_POINTS, 2)).cumsum(0).tolist()


@pytest.fixture
def victim(model):
    """A daemon with a pen in mid-drawing, which must be able to finish afterwards."""
    with (
        QuickDaemon(settings="indexes = []\nmax_total_points = 500_000") as daemon,
        Wire(daemon.listen) as pen,
    ):
        pen.ask("open", canvas="bystander", epoch="e")
        pen.ask("stroke", canvas="bystander", seq=1, stroke=0, points=HOUSE[0])
        before = daemon.metric("process_resident_memory_bytes")
        daemon.growth = lambda: (daemon.metric("process_resident_memory_bytes") - before) / MEGABYTE
        yield daemon
        reply = pen.ask("stroke", canvas="bystander", seq=2, stroke=1, points=HOUSE[1], epoch="e")
        assert reply["seq"] == 2
        assert daemon.metric("inkbus_errors_total", code="internal") == 0


def is_malformed(frame):
    try:
        decode_request(frame)
    except ProtocolError:
        return True
    return False


def test_each_of_100_000_malformed_messages_is_refused_with_its_cause(victim):
    frames, codes = filter(is_malformed, mangled(1)), set()
    with Wire(victim.listen) as wire:
        for _ in range(200):
            for frame in islice(frames, 500):
                wire.socket.send(frame)
            for _ in range(500):
                error = wire.receive()
                assert error.get("field", "msgpack map") in error["message"]
                codes.add(error["code"])
    assert codes == {"bad_message", "bad_field", "unknown_type", "too_large"}
    assert victim.growth() < 10


def test_odd_requests_that_decode_cause_no_fault(victim):
    with Wire(victim.listen) as wire:
        for frame in islice((frame for frame in mangled(2) if not is_malformed(frame)), 1500):
            wire.socket.send(frame)
            assert wire.receive().get("code") != "internal"


def test_a_flood_of_huge_drawings_takes_bounded_memory(victim):
    sync = {"type": "sync", "canvas": "flood", "seq": 1, "strokes": [{"stroke": 0, "points": HUGE}]}
    too_many = {"type": "recognize", "strokes": [[[1, 2]] * limits.MAX_POINTS] * 13}
    frames = [msgpack.packb(each) for each in (sync | {"epoch": "a"}, sync | {"epoch": "b"}, too_many)]
    with Wire(victim.listen, sndhwm=4) as flood:
        for frame in frames * 25:
            flood.socket.send(frame)
        assert victim.growth() < 120
        outcomes = {flood.receive().get("code") for _ in range(75)}
    assert {None, "too_large"} <= outcomes <= {None, "too_large", "full"}


def test_a_client_that_never_reads_large_replies_pins_little(victim):
    with Wire(victim.listen, rcvhwm=1) as deaf:
        deaf.ask("teach", label="huge", strokes=[HUGE[:20_000]])
        for _ in range(150):  # 57 MB of replies, in fewer messages than ZeroMQ's mark.
            deaf.send("export")
        eventually(lambda: victim.metric("inkbus_dropped_replies_total") > 90)
        assert victim.growth() < 45


def test_a_stalled_subscriber_is_cut_off_and_the_others_catch_up(victim):
    with Wire(victim.publish, zmq.SUB, rcvhwm=1) as stalled, Wire(victim.listen) as pen:
        stalled.socket.subscribe("")
        with Subscriber(victim.publish, canvas="last") as healthy:
            for epoch in range(60):  # Each publishes a megabyte of ink.
                pen.ask("sync", canvas="a", epoch=str(epoch), seq=1, strokes=[{"stroke": 0, "points": HUGE}])
                assert epoch % 10 or victim.growth() < 90
            eventually(lambda: "unread" in victim.log)
            pen.ask("sync", canvas="last", epoch="e", seq=1, strokes=[])
            assert healthy.receive(30).canvas == "last"


def test_10_000_reconnects_leave_nothing_behind(victim):
    for seq in range(1, 10_001):
        with Wire(victim.listen) as pen:
            kind = "sync" if seq == 1 else "undo"
            assert pen.ask(kind, canvas="a", epoch="e", seq=seq, strokes=[])["seq"] == seq
    assert victim.growth() < 10
    eventually(lambda: victim.metric("process_open_fds") < 100)


def test_50_kills_in_mid_stroke_lose_no_ink_and_no_lesson(tmp_path, model):
    rng, taught = np.random.default_rng(0), {}
    allowed = list(model.labels)  # So that the lessons leave the results comparable.
    with QuickDaemon("--state", tmp_path) as daemon, ExitStack() as stack:
        clients = [stack.enter_context(Client(daemon.listen, timeout=120)) for _ in range(3)]
        canvases = [client.open(f"pen-{i}", labels=allowed) for i, client in enumerate(clients)]
        drawn = [[] for _ in canvases]
        for kill in range(50):
            for canvas, strokes in zip(canvases, drawn, strict=True):
                strokes.append(rng.uniform(0, 300, (6, 2)))
                canvas.add_stroke(strokes[-1][:2], done=False, wait=False)
            with Wire(daemon.listen) as teacher:
                lessons = {f"{kill}-{i}": [s.tolist() for s in random_drawing(rng)] for i in range(4)}
                for label, strokes in lessons.items():
                    teacher.send("teach", label=label, strokes=strokes)
                for _ in range(rng.integers(1, 3)):  # The kill finds the rest on their way to the disk.
                    label = teacher.receive()["label"]
                    taught[label] = lessons[label]
                for canvas, strokes in zip(canvases, drawn, strict=True):
                    canvas.add_stroke(strokes[-1][2:4], done=False, wait=False)
                daemon.stop(signal.SIGKILL)
            for canvas, strokes in zip(canvases, drawn, strict=True):
                canvas.add_stroke(strokes[-1][4:], wait=False)
            daemon.start()
            if kill % 5 == 4:
                for canvas, strokes in zip(canvases, drawn, strict=True):
                    result, expected = canvas.result(), clients[0].recognize(strokes, labels=allowed)
                    assert guesses(result) == guesses(expected)
        with Wire(daemon.listen) as wire:
            for label, strokes in taught.items():
                assert [each["strokes"] for each in wire.ask("export", label=label)["examples"]] == [strokes]
