"""The daemon, through nothing but the wire."""

import pytest

from tests.support.drawings import HOUSE, SUN, guesses
from tests.support.wire import Wire


def draw(wire, name, strokes, **options):
    assert wire.ask("open", id=1, canvas=name, epoch="e", **options)["type"] == "opened"
    return [wire.ask("stroke", canvas=name, seq=i + 1, stroke=i, points=s) for i, s in enumerate(strokes)][-1]


def test_a_canvas_from_open_to_close(wire, model, name):
    opened = wire.ask("open", id=1, canvas=name, epoch="f3a9")
    assert opened == {"type": "opened", "id": 1, "canvas": name, "epoch": "f3a9", "seq": 0}
    reply, expected = (
        wire.ask("stroke", id=2, canvas=name, seq=1, stroke=0, points=HOUSE[0]),
        model.recognize(HOUSE[:1]),
    )
    assert reply == {
        "type": "recognition",
        "id": 2,
        "canvas": name,
        "epoch": "f3a9",
        "seq": 1,
        "sure": expected.sure,
        "labels": [guess._asdict() for guess in expected.labels],
    }
    assert wire.ask("undo", id=3, canvas=name, seq=2)["labels"] == []
    assert wire.ask("redo", id=4, canvas=name, seq=3)["labels"] == reply["labels"]
    assert wire.ask("clear", id=5, canvas=name, seq=4)["labels"] == []
    assert wire.ask("close", id=6, canvas=name) == {"type": "closed", "id": 6, "canvas": name}
    assert wire.ask("undo", canvas=name, seq=5)["code"] == "unknown_canvas"


def test_a_cancelled_stroke_leaves_no_trace(wire, name):
    before = draw(wire, name, HOUSE)["labels"]
    assert wire.ask("stroke", canvas=name, seq=4, stroke=9, points=SUN[0], done=False)["labels"] != before
    assert wire.ask("cancel", canvas=name, seq=5, stroke=9)["labels"] == before
    assert wire.ask("redo", canvas=name, seq=6)["labels"] == before


def test_a_repeat_is_only_acknowledged_and_a_gap_is_refused(wire, name):
    before = draw(wire, name, HOUSE)
    assert wire.ask("clear", canvas=name, seq=2) == before
    assert wire.ask("clear", canvas=name, seq=5)["code"] == "out_of_sync"
    assert wire.ask("clear", canvas=name, seq=4, epoch="other")["code"] == "out_of_sync"
    assert wire.ask("redo", canvas=name, seq=4)["labels"] == before["labels"]


def test_only_another_epoch_replaces_a_canvas(wire, name):
    draw(wire, name, HOUSE)
    assert wire.ask("open", canvas=name, epoch="e")["seq"] == 3
    wire.ask("close", canvas=name, epoch="other")
    assert wire.ask("open", canvas=name, epoch="e")["seq"] == 3
    assert wire.ask("open", canvas=name, epoch="other")["seq"] == 0
    assert wire.ask("redo", canvas=name, seq=1)["labels"] == []


def test_sync_opens_a_canvas_and_a_late_copy_takes_nothing_back(wire, model, name):
    sync = {
        "canvas": name,
        "epoch": "e",
        "seq": 7,
        "strokes": [{"stroke": i, "points": s} for i, s in enumerate(HOUSE)],
    }
    assert guesses(wire.ask("sync", **sync)) == guesses(model.recognize(HOUSE))
    undone = wire.ask("undo", canvas=name, seq=8)
    assert guesses(undone) == guesses(model.recognize(HOUSE[:2]))
    assert wire.ask("sync", **sync) == undone


def test_a_canvas_outlives_its_connection(daemon, wire, name):
    with Wire(daemon.listen) as first:
        before = draw(first, name, HOUSE)
    assert wire.ask("redo", canvas=name, seq=4)["labels"] == before["labels"]


@pytest.mark.parametrize(
    "options", [{"top": 2}, {"labels": ["barn", "cat"]}, {"exclude": ["house"], "target": "barn"}]
)
def test_options_hold_for_open_configure_and_recognize(wire, model, name, options):
    expected = model.recognize(HOUSE, model.options(**options))
    opened = draw(wire, name, HOUSE, **options)
    assert guesses(wire.ask("configure", canvas=name, seq=4)) == guesses(model.recognize(HOUSE))
    configured = wire.ask("configure", canvas=name, seq=5, **options)
    for reply in opened, configured, wire.ask("recognize", strokes=[*HOUSE, []], **options):
        assert guesses(reply) == guesses(expected)
        assert reply.get("target") == (expected.target and expected.target._asdict())


def test_describe_gives_labels_and_limits(wire, model):
    reply = wire.ask("describe", id=3)
    assert (reply["type"], reply["protocol"], tuple(reply["labels"])) == ("description", 1, model.labels)
    assert {"max_message_bytes", "max_points", "max_canvases", "max_name_length"} <= reply["limits"].keys()
