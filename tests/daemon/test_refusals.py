import math

import msgpack
import pytest

from inkbus.protocol import limits
from tests.support.drawings import HOUSE, guesses

GOOD = {"type": "stroke", "id": 7, "seq": 2, "stroke": 1, "points": HOUSE[1]}
SYNC = {"type": "sync", "epoch": "other"}
DOT = {"stroke": 0, "points": [[1, 2]]}
BAD_NUMBERS = math.nan, math.inf, True, "3", None, 1e300, msgpack.ExtType(1, b"x")
REFUSALS = [
    *(({"points": [[1, 2], [bad, 4]]}, "bad_field", "points") for bad in BAD_NUMBERS),
    ({"points": [[1, 2, math.nan]]}, "bad_field", "points"),
    ({"points": [[1]]}, "bad_field", "points"),
    ({"points": [[1, 2, 3, 4]]}, "bad_field", "points"),
    ({"points": []}, "bad_field", "points"),
    ({"points": [[1, 2]] * limits.MAX_POINTS}, "too_large", "points"),
    ({"points": [[1, 2]] * (limits.MAX_POINTS + 1)}, "too_large", "points"),
    ({"padding": "x" * limits.MAX_MESSAGE_BYTES}, "too_large", None),
    ({"type": "paint"}, "unknown_type", "type"),
    ({"seq": -1}, "bad_field", "seq"),
    ({"seq": 3}, "out_of_sync", "seq"),
    ({"stroke": 0}, "bad_field", "stroke"),
    ({"done": "yes"}, "bad_field", "done"),
    *(({"canvas": bad}, "bad_field", "canvas") for bad in ("", "a/b", "a\n", "x" * 129, 5)),
    ({"canvas": "never opened"}, "unknown_canvas", "canvas"),
    ({"type": "erase", "stroke": 5}, "unknown_stroke", "stroke"),
    ({"type": "open"}, "bad_field", "epoch"),
    ({"type": "open", "epoch": "other", "labels": ["unicorn"]}, "unknown_label", "labels"),
    ({"type": "configure", "target": "unicorn"}, "unknown_label", "target"),
    ({"type": "configure", "top": 0}, "bad_field", "top"),
    ({"type": "recognize", "strokes": [[[1, math.nan]]]}, "bad_field", "strokes"),
    ({"type": "recognize", "strokes": [[[1, 2]] * 30_000] * 2}, "too_large", "strokes"),
    (SYNC | {"strokes": [DOT, DOT]}, "bad_field", "strokes"),
    (SYNC | {"strokes": [DOT], "undo": [4]}, "unknown_stroke", "undo"),
]


@pytest.mark.parametrize(("fault", "code", "field"), REFUSALS)
def test_a_bad_request_is_named_and_changes_nothing(wire, client, model, name, fault, code, field):
    bystander = client.open(f"{name}-bystander")
    bystander.add_stroke(HOUSE[0])
    wire.ask("open", canvas=name, epoch="e")
    wire.ask("stroke", canvas=name, seq=1, stroke=0, points=HOUSE[0])
    error = wire.ask(**GOOD | {"canvas": name} | fault)
    assert (error["type"], error["id"], error["code"], error.get("field")) == ("error", 7, code, field)
    assert (field or "limit") in error["message"]
    expected = guesses(model.recognize(HOUSE[:2]))
    assert guesses(wire.ask(**GOOD, canvas=name)) == guesses(bystander.add_stroke(HOUSE[1])) == expected


@pytest.mark.parametrize(
    "frames",
    [[b""], [b"\xc1"], [b'{"type": "describe"}'], [b"\x91" * 100_000], [b"", b"\x80"], [b"\x81\x01\x02"]],
    ids=["empty", "no msgpack", "json", "deep", "two frames", "number as key"],
)
def test_what_is_no_message_gets_one_error(wire, frames):
    wire.socket.send_multipart(frames)
    assert wire.receive()["code"] == "bad_message"
    assert wire.ask("describe")["type"] == "description"
