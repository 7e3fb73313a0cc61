from contextlib import ExitStack

import msgpack
import zmq

from inkbus.clients import Closed, Subscriber
from tests.support.drawings import HOUSE, guesses
from tests.support.wire import Wire


def test_an_update_is_a_topic_and_the_pens_own_map(daemon, wire, name):
    with Wire(daemon.publish, zmq.SUB) as watcher:
        watcher.socket.subscribe(f"recognition/{name}/")
        wire.ask("open", canvas=name, epoch="e")
        reply = wire.ask("stroke", id=2, canvas=name, seq=1, stroke=0, points=HOUSE[0])
        topic, frame = watcher.socket.recv_multipart()
    assert topic == f"recognition/{name}/".encode()
    assert msgpack.unpackb(frame) | {"id": 2} == reply


def test_each_new_subscriber_gets_the_latest_at_once(daemon, client, name):
    canvas = client.open(name)
    result = [canvas.add_stroke(stroke) for stroke in HOUSE][-1]
    with ExitStack() as stack:
        for kind in 2 * ["recognition", "ink"]:
            update = stack.enter_context(Subscriber(daemon.publish, canvas=name, kinds=[kind])).receive(30)
            if kind == "ink":
                assert [stroke.points for stroke in update.strokes] == HOUSE
            else:
                assert update == result


def test_the_last_ink_always_arrives(daemon, client, name):
    canvas = client.open(name)
    with Subscriber(daemon.publish, canvas=name, kinds=["ink"]) as updates:
        for i in range(200):
            canvas.add_stroke([(i, i % 7)], done=i == 199)
        while (update := updates.receive(30)).seq < 200:
            pass
    assert update.strokes == canvas.strokes


def test_closing_is_published_and_drops_what_was_retained(daemon, client, name):
    canvas = client.open(name)
    canvas.add_stroke(HOUSE[0])
    with Subscriber(daemon.publish, canvas=name, kinds=["closed", "recognition"]) as updates:
        epoch = updates.receive(30).epoch
        canvas.close()
        assert updates.receive(30) == Closed(canvas=name, epoch=epoch, reason="closed")
    with Subscriber(daemon.publish, canvas=name, kinds=["ink", "recognition"]) as late:
        assert late.receive(0.3) is None


def test_one_canvas_is_not_heard_under_a_longer_name(daemon, client, name):
    with Subscriber(daemon.publish, canvas=name) as updates:
        client.open(f"{name}0").add_stroke(HOUSE[1])
        result = client.open(name).add_stroke(HOUSE[0])
        assert guesses(updates.receive(30)) == guesses(result)
