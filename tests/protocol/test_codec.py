import msgpack
import numpy as np
import pytest

from inkbus.protocol import limits
from inkbus.protocol.codec import decode_request, encode, request_id, validated
from inkbus.protocol.errors import ProtocolError
from inkbus.protocol.fields import HeldStroke, Point
from inkbus.protocol.requests import Stroke, Sync

STROKE = {"type": "stroke", "id": 2, "canvas": "c", "seq": 1, "stroke": 0, "points": [[1, 2], [3.5, 4, 16]]}


def test_unknown_fields_are_ignored():
    expected = Stroke(id=2, canvas="c", seq=1, stroke=0, points=[Point(1, 2), Point(3.5, 4, 16)])
    assert decode_request(msgpack.packb(STROKE | {"colour": [{"red": 1}]})) == expected


def test_numpy_values_and_iterators_can_be_sent():
    for points in np.float32([[1, 2]]), [(np.int64(1), np.float32(2))], zip([1], [2], strict=True):
        assert validated(Stroke(canvas="c", seq=1, stroke=0, points=points))[1].points == [Point(1, 2)]


def test_what_cannot_be_encoded_is_named():
    with pytest.raises(ProtocolError, match="points: ") as refusal:
        validated(Stroke(canvas="c", seq=1, stroke=0, points=[(object(), 2)]))
    assert refusal.value.field == "points"


def test_the_fullest_canvas_fits_in_one_sync():
    points = [Point(0.1, 0.2, 0.3)] * (limits.MAX_POINTS // limits.MAX_STROKES)
    strokes = [HeldStroke(limits.MAX_INTEGER - i, points, False, True) for i in range(limits.MAX_STROKES)]
    sync = Sync(canvas="c", epoch="e", seq=1, strokes=strokes)
    assert decode_request(encode(sync)) == sync


def test_damaged_frames_raise_only_protocol_errors():
    rng, whole, refused = np.random.default_rng(0), np.frombuffer(msgpack.packb(STROKE), np.uint8), 0
    for _ in range(20_000):
        frame = whole[: rng.integers(1, 3 * len(whole))].copy()
        frame[rng.integers(len(frame), size=2)] = rng.integers(256, size=2)
        try:
            decode_request(frame.tobytes())
        except ProtocolError:
            refused += 1
            assert isinstance(request_id(frame.tobytes()), int | None)
    assert refused > 10_000
