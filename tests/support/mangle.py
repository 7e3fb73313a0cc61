"""Seeded requests that are wrong in some way."""

import math
import random

import msgpack

_INK = [[1, 2], [30.5, 40, 16]]
_CANVAS = {"canvas": "mangled", "epoch": "e", "seq": 1}
_OPTIONS = {
    "top": 2,
    "labels": ["cat", "dog"],
    "exclude": ["dog"],
    "target": "cat",
    "indexes": [],
    "results": 1,
}
GOOD = [
    {"type": "open", "canvas": "mangled", "epoch": "e", **_OPTIONS},
    {"type": "stroke", **_CANVAS, "stroke": 0, "points": _INK, "done": False},
    {"type": "sync", **_CANVAS, "strokes": [{"stroke": 0, "points": _INK}], "undo": [0], "redo": []},
    *({"type": kind, **_CANVAS, "stroke": 0} for kind in ("erase", "cancel")),
    *({"type": kind, **_CANVAS} for kind in ("undo", "redo", "clear")),
    {"type": "configure", **_CANVAS, **_OPTIONS},
    {"type": "close", "canvas": "mangled"},
    {"type": "recognize", "strokes": [_INK], **_OPTIONS},
    {"type": "recognize", "strokes": [_INK, _INK], "mode": "scene", "prior": "even", "groups": [[0, 1], [5]]},
    {"type": "tidy", "strokes": [_INK], "format": "excalidraw", "keep": [0]},
    {"type": "fetch", "index": "none", "item": "0"},
    {"type": "teach", "label": "mangled", "strokes": [_INK]},
    {"type": "forget", "label": "mangled", "example": "0"},
    {"type": "export", "label": "mangled", "after": 0},
]
_ODD = [
    *(None, True, -1, 0, 2**53, 2**64 - 1, -(2**63), 0.5, 1e300, 5e-324, math.nan, -math.inf),
    *("", "/", "\0", "../..", "é" * 129, b"", b"\xff", [], [[]], [None], {}, {"": {}}, {1: 2}),
    *(msgpack.ExtType(1, b"x"), msgpack.Timestamp(2**62)),
]


def _with_an_odd_value(value, rng):
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return rng.choice(_ODD)
    value = value.copy()
    place = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.15:
        del value[place]
    else:
        value[place] = _with_an_odd_value(value[place], rng)
    return value


def mangled(seed):
    """Frames without end: odd or missing values, changed bytes, cuts, splices and noise. Some stay valid."""
    rng = random.Random(seed)
    while True:
        request = rng.choice(GOOD) | {"id": 1}
        frame = msgpack.packb(request)
        at = rng.randrange(len(frame))
        match rng.randrange(8):
            case 0:
                yield frame[:at]
            case 1:
                yield rng.randbytes(at)
            case 2:
                yield frame[:at] + rng.choice([b"\xdd\xff\xff\xff\xff", b"\x91" * 2000, frame]) + frame[at:]
            case 3 | 4:
                yield frame[:at] + rng.randbytes(1) + frame[at + 1 :]
            case _:
                yield msgpack.packb(_with_an_odd_value(request, rng))
