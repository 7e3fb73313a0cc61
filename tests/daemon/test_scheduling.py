import signal
from contextlib import contextmanager

import numpy as np

from inkbus.clients import Client, Subscriber
from inkbus.daemon.canvases.fair_queue import FairQueue
from tests.support.daemon import QuickDaemon, eventually
from tests.support.drawings import HOUSE, guesses, random_stroke
from tests.support.wire import Wire


@contextmanager
def paused(daemon):
    """What is sent meanwhile has queued up by the time the daemon looks."""
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def test_queued_events_are_all_applied_and_answered_together(daemon, wire, model, name):
    rng = np.random.default_rng(0)
    strokes = [random_stroke(rng).tolist() for _ in range(300)]
    wire.ask("open", canvas=name, epoch="e")
    with paused(daemon):
        for i, points in enumerate(strokes):
            wire.send("stroke", id=i, canvas=name, seq=i + 1, stroke=i, points=points)
    replies = wire.until(seq=300, id=299)
    assert len(replies) < 150
    for reply in replies:
        assert guesses(reply) == guesses(model.recognize(strokes[: reply["seq"]]))


def test_finished_strokes_go_before_chunks_and_all_are_answered(daemon, wire, model, name):
    names = [f"{name}-{i}" for i in range(400)]
    for each in names:
        wire.ask("open", canvas=each, epoch="e")
    with paused(daemon):
        for each in names:
            wire.send("stroke", canvas=each, seq=1, stroke=0, points=HOUSE[0], done=each == names[200])
    replies = [wire.receive() for _ in names]
    order = [reply["canvas"] for reply in replies]
    assert sorted(order) == sorted(names)
    assert order.index(names[200]) < order.index(names[199])
    assert all(guesses(reply) == guesses(model.recognize(HOUSE[:1])) for reply in replies)
    for each in names:
        wire.ask("close", canvas=each)


def test_drawings_that_are_sent_ahead_are_answered_in_order(daemon, wire):
    with paused(daemon):
        for id in range(300):
            wire.send("recognize", id=id, strokes=HOUSE)
    assert [wire.receive()["id"] for _ in range(300)] == [*range(300)]


def test_a_sync_keeps_what_is_known_of_the_ink(daemon, wire, name):
    def sync(seq, count):
        strokes = [{"stroke": i, "points": points} for i, points in enumerate(HOUSE[:count])]
        reply = wire.ask("sync", canvas=name, epoch="e", seq=seq, strokes=strokes)
        wire.ask("describe")  # An event is counted after its answer is sent.
        return guesses(reply), daemon.metric("inkbus_score_cache_total", result="hit")

    (two, _), (three, hits), undone = sync(1, 2), sync(2, 3), sync(3, 2)
    assert two != three
    assert undone == (two, hits + 1)


def test_a_flood_does_not_starve_another_pen(daemon, wire, name):
    with Wire(daemon.listen) as flood, Subscriber(daemon.publish, kinds=["recognition"]) as updates:
        wire.ask("open", canvas=name, epoch="e")
        wire.ask("clear", canvas=name, seq=1)
        flood.ask("describe")
        while updates.receive(30).canvas != name:
            pass
        with paused(daemon):
            for seq in range(1, 901):
                flood.send(
                    "sync",
                    canvas=f"{name}-flood",
                    epoch="e",
                    seq=seq,
                    strokes=[{"stroke": 0, "points": HOUSE[0]}],
                )
            wire.send("stroke", canvas=name, seq=2, stroke=0, points=HOUSE[0])
        served = 0
        while ((update := updates.receive(30)).canvas, update.seq) != (name, 2):
            served += update.canvas == f"{name}-flood"
        assert served < 100
        flood.until(seq=900)


def test_large_requests_do_not_take_a_turn_for_each_event_of_a_pen():
    large = [{"stroke": 0, "points": np.random.default_rng(0).normal(size=(2000, 2)).tolist()}]
    with QuickDaemon() as daemon, Wire(daemon.listen) as flood, Wire(daemon.listen) as pen:
        flood.ask("describe")
        with Subscriber(daemon.publish, kinds=["recognition"]) as updates:
            pen.ask("sync", canvas="pen", epoch="e", seq=0, strokes=[])
            updates.receive(30)
            with paused(daemon):
                for seq in range(1, 101):
                    flood.send("sync", canvas="flood", epoch="e", seq=seq, strokes=large)
                    pen.send("undo", canvas="pen", seq=seq)
                flood.send("undo", canvas="flood", seq=101)
            served = 0
            while ((update := updates.receive(30)).canvas, update.seq) != ("pen", 100):
                served = update.seq if update.canvas == "flood" else served
        assert served < 50
        assert flood.until(seq=101)[-1]["labels"] == []  # Its small request kept its place.


def test_a_client_that_never_reads_blocks_nobody(daemon, client):
    before = daemon.metric("inkbus_dropped_replies_total")
    with Wire(daemon.listen) as deaf:
        for _ in range(5000):
            deaf.send("describe")
        eventually(lambda: daemon.metric("inkbus_dropped_replies_total") > before + 100)
        assert client.recognize(HOUSE).labels[0].label == "house"


def test_peers_take_turns_whatever_they_have_waiting():
    turns = FairQueue()
    for peer, job in (b"a", 1), (b"a", 2), (b"a", 3), (b"b", 4):
        turns.add(peer, job)
    assert [turns.next() for _ in range(4)] == [1, 4, 2, 3]
    assert not turns.jobs


def test_an_idle_canvas_expires_and_its_pen_goes_on(model):
    with QuickDaemon(settings="idle_seconds = 0.5") as daemon, Client(daemon.listen) as client:
        with Subscriber(daemon.publish, kinds=["closed"]) as updates:
            canvas = client.open("idle")
            canvas.add_stroke(HOUSE[0])
            assert updates.receive(30).reason == "expired"
        assert client.describe().canvases == 0
        assert guesses(canvas.add_stroke(HOUSE[1])) == guesses(model.recognize(HOUSE[:2]))


def test_a_request_that_is_refused_evicts_nothing():
    limits = "max_canvases = 3\nmax_total_points = 50000"
    with QuickDaemon(settings=limits) as daemon, Wire(daemon.listen) as greedy, Wire(daemon.listen) as other:
        for name in "ab":
            greedy.ask(
                "sync", canvas=name, epoch="e", seq=0, strokes=[{"stroke": 0, "points": [[1, 2]] * 24_990}]
            )
        other.ask("sync", canvas="c", epoch="e", seq=0, strokes=[{"stroke": 0, "points": [[1, 2]]}])
        assert other.ask("stroke", canvas="c", seq=1, stroke=0, points=[[1, 2]] * 99)["code"] == "bad_field"
        # One canvas may go for it, but that is not enough.
        assert other.ask("stroke", canvas="c", seq=1, stroke=1, points=[[1, 2]] * 40_000)["code"] == "full"
        assert other.ask("describe")["canvases"] == 3


def test_a_greedy_client_cannot_lock_others_out():
    limits = "max_canvases = 4\nmax_total_points = 50000"
    with QuickDaemon(settings=limits) as daemon, Wire(daemon.listen) as greedy, Wire(daemon.listen) as modest:
        codes = [greedy.ask("open", canvas=f"g{i}", epoch="e").get("code") for i in range(5)]
        assert codes == [None, None, None, None, "full"]
        assert greedy.ask("stroke", canvas="g3", seq=1, stroke=0, points=[[1, 2]] * 50_000)["seq"] == 1
        assert greedy.ask("stroke", canvas="g2", seq=1, stroke=0, points=[[1, 2]])["code"] == "full"
        assert modest.ask("open", canvas="m", epoch="e")["type"] == "opened"
        assert modest.ask("stroke", canvas="m", seq=1, stroke=0, points=HOUSE[0])["type"] == "recognition"
        assert daemon.metric("inkbus_points") == len(HOUSE[0])
        assert greedy.ask("redo", canvas="g2", seq=1)["type"] == "recognition"
