"""The library's recognitions as the protocol's messages."""

from itertools import starmap
from typing import Any, cast

import msgspec

from inkbus.models import Recognition
from inkbus.models.recognition.results import DrawnObject
from inkbus.protocol import fields, replies
from inkbus.protocol.codec import encode

EncodedObjects = dict[int, tuple[DrawnObject, msgspec.Raw]]
"""By identity, which an object keeps while it does not change. Most of a scene is so encoded only once."""


def to_reply(result: Recognition, encoded: EncodedObjects) -> replies.Recognition:
    """Brings a canvas's `encoded` up to date."""
    reply = replies.Recognition(sure=result.sure, labels=list(starmap(fields.Guess, result.labels)))
    if result.target is not None:
        reply.target = fields.Target(*result.target)
    if result.objects is not None:
        now = {id(each): encoded.get(id(each)) or (each, _encode(each)) for each in result.objects}
        encoded.clear()
        encoded.update(now)
        reply.objects = cast(list[fields.DrawnObject], [raw for _, raw in now.values()])
    return reply


def _encode(found: DrawnObject) -> msgspec.Raw:
    values: dict[str, Any] = found._asdict() | {
        "labels": list(starmap(fields.Guess, found.labels)),
        "target": found.target and fields.Target(*found.target),
        "shape": found.shape and fields.Geometry(**found.shape._asdict()),
    }
    return msgspec.Raw(encode(fields.DrawnObject(**values)))
