"""The space in which drawings and photos' regions are compared.

It is the encoder's code, averaged over a shape and its mirror image, and reduced to the directions that
the encoder's head tells labels apart by. So a vector gives both likeness and each label's logit.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Floats
from inkbus.models.features.encoder import Encoder
from inkbus.models.features.field import drawn
from inkbus.models.matching.confidence import softmax
from inkbus.models.retrieval.folder import COARSE, FINE
from inkbus.models.retrieval.pose import mirrored

SHARPNESS = 1.5
"""On the head's logits for a query. It was learned with smoothed labels, and so is too modest."""


class SearchQuery(NamedTuple):
    strokes: list[Doubles]
    field: Bytes
    shape: Floats
    """Its vector, of length 1."""
    shares: Floats
    """How likely each of the encoder's labels is, whether the drawing is finished or not."""
    meaning: Floats
    """A vector's product with this is its expected logit for the drawing's label."""
    belief: Floats
    """How likely the drawing is a finished one of each label. A tick is only the start of a diamond."""
    is_scribble: bool
    by_shape: bool
    """Whether what items are known to show is to be ignored."""


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9)))


class Space:
    def __init__(self, onnx: bytes, labels: tuple[str, ...], projection: Floats | None = None) -> None:
        """Without a `projection`, one is derived from the encoder."""
        self.encoder, self.labels = Encoder(onnx), labels
        head = self.encoder.head(labels)
        if head is None:
            raise ValueError("its labels are not its encoder's")
        self._weights, self._biases = np.ascontiguousarray(head[:, :-1]), head[:, -1]
        finished = self._weights[: len(self.labels)]
        finished = finished - finished.mean(0)
        if projection is None:
            _, sizes, directions = np.linalg.svd(finished, full_matrices=False)
            projection = np.ascontiguousarray(directions[: COARSE + FINE].T * sizes[:COARSE].mean())
        self.projection = projection
        if self.projection.shape != (self.encoder.width, COARSE + FINE):
            raise ValueError("its projection does not fit its encoder")
        # In double precision, so that the number of threads that BLAS uses leaves no trace.
        classes = finished.astype(np.float64) @ projection / (projection[:, 0] ** 2).sum()
        self.classes: Floats = classes.astype(np.float32)
        """(labels, width): from a vector to logits."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Space, (self.encoder.onnx, self.labels, self.projection)

    def vector(self, fields: Sequence[Bytes]) -> Floats:
        """Of some views of one shape."""
        return self._code(fields) @ self.projection

    def query(self, strokes: list[Doubles], by_shape: bool = False) -> SearchQuery:
        field = drawn(strokes)
        code = self._code([field])
        # The head's classes: each label finished, each label unfinished, and a scribble.
        logits = np.float32(SHARPNESS) * (self._weights @ code + self._biases)
        shares = softmax(logits[:-1]).reshape(2, -1).sum(0).astype(np.float32)
        chances = softmax(logits).astype(np.float32)
        return SearchQuery(
            strokes=strokes,
            field=field,
            shape=unit(code @ self.projection),
            shares=shares,
            meaning=shares @ self.classes,
            belief=chances[: len(shares)],
            is_scribble=bool(chances[-1] > 0.5),
            by_shape=by_shape,
        )

    def _code(self, fields: Sequence[Bytes]) -> Floats:
        codes = np.empty((len(fields), 2, self.encoder.width), np.uint8)
        for field, (straight, turned) in zip(fields, codes, strict=True):
            self.encoder(field, straight)
            self.encoder(mirrored(field), turned)
        return np.asarray(codes.mean((0, 1), np.float32))
