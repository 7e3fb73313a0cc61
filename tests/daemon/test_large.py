"""Large drawings are recognised beside the event loop, with the same results."""

import contextlib

import numpy as np
import pytest

from inkbus.daemon.canvases.background import BackgroundQueue
from inkbus.daemon.canvases.scheduler import LARGE_POINTS
from inkbus.daemon.canvases.session import Session
from inkbus.models.recognition.jobs import run
from inkbus.protocol.errors import ProtocolError
from inkbus.protocol.fields import Point
from inkbus.protocol.ledger import Ledger
from inkbus.protocol.requests import Cancel, Clear, Erase, Redo, Stroke, Sync, Undo
from tests.support.drawings import HOUSE, guesses, random_stroke

LONG = (np.random.default_rng(0).normal(size=(LARGE_POINTS, 2)).cumsum(0) + 100).tolist()


def test_a_canvas_may_grow_large_and_shrink_with_changes_under_way(wire, model, name):
    wire.ask("open", canvas=name, epoch="e")
    for i, points in enumerate([HOUSE[0], LONG, *HOUSE[1:]]):
        wire.send("stroke", canvas=name, seq=i + 1, stroke=i, points=points)
    assert guesses(wire.until(seq=4)[-1]) == guesses(model.recognize([LONG, *HOUSE]))
    assert guesses(wire.ask("cancel", canvas=name, seq=5, stroke=1)) == guesses(model.recognize(HOUSE))
    assert guesses(wire.ask("undo", canvas=name, seq=6)) == guesses(model.recognize(HOUSE[:2]))


def test_a_large_canvas_that_closes_at_once_is_still_answered(wire, model, name):
    wire.send("sync", canvas=name, epoch="e", seq=1, strokes=[{"stroke": 0, "points": LONG}])
    wire.send("close", canvas=name)
    replies = {reply["type"]: reply for reply in (wire.receive(), wire.receive())}
    assert replies.keys() == {"closed", "recognition"}
    expected = guesses(model.recognize([LONG]))
    assert guesses(replies["recognition"]) == guesses(wire.ask("recognize", strokes=[LONG])) == expected


@pytest.mark.parametrize("seed", range(5))
def test_any_changes_between_recognitions_equal_the_ink_from_scratch(model, seed):
    rng, at = np.random.default_rng(seed), {"canvas": "a", "seq": 0}
    session = Session("a", "e", "", model)
    for _ in range(60):
        for _ in range(rng.integers(1, 8)):
            stroke, points = int(rng.integers(5)), [Point(*point) for point in random_stroke(rng).tolist()]
            draw = Stroke(**at, stroke=stroke, points=points, done=rng.random() < 0.5)
            changes = [
                draw,
                Cancel(**at, stroke=stroke),
                Erase(**at, stroke=stroke),
                Undo(**at),
                Redo(**at),
                Clear(**at),
            ]
            with contextlib.suppress(ProtocolError):
                session.apply(changes[rng.choice(6, p=[0.5, 0.18, 0.1, 0.1, 0.1, 0.02])])
        if rng.random() < 0.3:
            held = [each for each in session.ledger.held() if rng.random() < 0.8]
            for each in held[:1]:
                each.points = points
            session.restore(Ledger.restore(Sync(**at, epoch="e", strokes=held)))
        run([job := session.snapshot()()])
        ink = [stroke.points for stroke in session.ledger.visible()]
        assert job.result() == model.recognize(ink)


def test_a_background_queue_takes_turns_bounds_each_client_and_outlives_a_fault():
    queue, order = BackgroundQueue("the test", 10, lambda: None), []

    def task(number):
        order.append((yield lambda: 12 // number))

    for peer, number in (b"a", 1), (b"a", 0), (b"a", 2), (b"b", 3):
        queue.check_room(peer)
        queue.add(task(number), peer, 4)
    with pytest.raises(ProtocolError, match="too many requests wait"):
        queue.check_room(b"a")
    queue.finish(30)
    queue.check_room(b"a")
    queue.close()
    assert order == [12, 4, 6]
