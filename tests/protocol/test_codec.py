import tracemalloc
from itertools import islice

import msgpack
import numpy as np
import pytest

from inkbus.protocol import limits
from inkbus.protocol.codec import decode_request, encode, request_id, validated
from inkbus.protocol.errors import ProtocolError
from inkbus.protocol.fields import HeldStroke, Point
from inkbus.protocol.requests import Stroke, Sync
from tests.support.mangle import GOOD, mangled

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


def test_a_mangled_frame_is_refused_or_reads_back_the_same():
    assert all(decode_request(msgpack.packb(request)) for request in GOOD)
    refused = 0
    for frame in islice(mangled(0), 50_000):
        try:
            request = decode_request(frame)
        except ProtocolError:
            refused += 1
            assert isinstance(request_id(frame), int | None)
        else:
            assert decode_request(encode(request)) == request
    assert 25_000 < refused < 49_000


@pytest.mark.parametrize("kind", ["recognize", "teach", "sync"])
def test_too_many_points_are_refused_before_they_are_made(kind):
    points = [[1, 2]] * limits.MAX_POINTS
    strokes = [{"stroke": 0, "points": points} if kind == "sync" else points] * 13
    frame = msgpack.packb(
        {"type": kind, "canvas": "c", "epoch": "e", "seq": 1, "label": "a", "strokes": strokes}
    )
    tracemalloc.start()
    try:
        with pytest.raises(ProtocolError, match="limit of 50000 points"):
            decode_request(frame)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
