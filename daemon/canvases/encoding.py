"""The library's recognitions as the protocol's messages."""

from collections.abc import Collection
from itertools import starmap
from typing import Any, cast

import msgspec
import numpy as np

from inkbus.models.recognition.jobs import Job
from inkbus.models.recognition.results import DrawnObject
from inkbus.models.shapes import export
from inkbus.protocol import fields, replies
from inkbus.protocol.codec import encode
from inkbus.protocol.ledger import Ledger


class RecognitionEncoder:
    """For one canvas. An object is encoded once while it stays the same, as most of a scene does."""

    def __init__(self) -> None:
        self._objects: dict[int, tuple[DrawnObject, msgspec.Raw]] = {}
        """By identity."""

    def __call__(self, job: Job) -> replies.Recognition:
        result = job.result()
        reply = replies.Recognition(sure=result.sure, labels=list(starmap(fields.Guess, result.labels)))
        if result.target is not None:
            reply.target = fields.Target(*result.target)
        if result.objects is not None:
            known = self._objects
            self._objects = {
                id(each): known.get(id(each)) or (each, _encode(each)) for each in result.objects
            }
            reply.objects = cast(list[fields.DrawnObject], [raw for _, raw in self._objects.values()])
        return reply


def tidied(ledger: Ledger, format: str, keep: Collection[int], job: Job) -> replies.Tidied:
    ink = {number: np.frombuffer(each.coordinates).reshape(-1, 2) for number, each in ledger.entries.items()}
    return replies.Tidied(document=export.document(job.result().objects or [], ink, format, keep))


def _encode(found: DrawnObject) -> msgspec.Raw:
    values: dict[str, Any] = found._asdict() | {
        "labels": list(starmap(fields.Guess, found.labels)),
        "target": found.target and fields.Target(*found.target),
        "shape": found.shape and fields.Geometry(**found.shape._asdict()),
    }
    return msgspec.Raw(encode(fields.DrawnObject(**values)))
