"""What a drawing is compared with taught examples by.

It is always the default encoder's code and the default star graph, whatever the model. Likeness then
has one scale, and a model without an encoder learns symbols as well as any.
"""

import hashlib
from functools import cached_property
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Bytes, Doubles
from inkbus.models.features.encoder import Encoder
from inkbus.models.features.graph import StarGraph
from inkbus.models.features.hog import ORIENTATIONS, Hog
from inkbus.models.features.joining import rejoined
from inkbus.models.features.live import LiveField
from inkbus.models.jit import brief_kernel
from inkbus.models.recognition.recogniser import Recogniser, Scores
from inkbus.models.recognition.storage import DEFAULT_FOLDER, ENCODER

HOG = Hog()
_BINS = np.arange(HOG.width).reshape(HOG.cells, HOG.cells, ORIENTATIONS)
_MIRRORED_BINS = _BINS[:, ::-1, -np.arange(ORIENTATIONS)].reshape(-1).astype(np.uint8)
_PROBE = [np.array([(0.0, 0.0), (90, 13), (41, 70), (33, 20)]), np.array([(70.0, 55.0)])]


class Traits(NamedTuple):
    code: Bytes
    graph: StarGraph

    def tobytes(self) -> bytes:
        return self.code.tobytes() + np.hstack(self.graph).tobytes()


@brief_kernel
def mirrored(descriptors: Bytes, places: Bytes) -> tuple[Bytes, Bytes]:
    """A star graph, left for right."""
    turned, moved = np.empty(descriptors.shape, np.uint8), np.empty(places.shape, np.uint8)
    for i in range(len(descriptors)):
        moved[i, 0], moved[i, 1] = 255 - places[i, 0], places[i, 1]
        for d in range(len(_MIRRORED_BINS)):
            turned[i, d] = descriptors[i, _MIRRORED_BINS[d]]
    return turned, moved


class Reader:
    """Finds a drawing's traits, reusing what the recogniser has computed where that is the same."""

    def __init__(self, recogniser: Recogniser) -> None:
        onnx, own = (DEFAULT_FOLDER / ENCODER).read_bytes(), recogniser.vectoriser.encoder
        self._encoder = own if own is not None and own.onnx == onnx else Encoder(onnx)
        self._same_code = self._encoder is own
        self._same_graph = recogniser.vectoriser.descriptor == HOG
        self.width = self._encoder.width

    @cached_property
    def version(self) -> str:
        """Changes when traits do, so that stored ones are known to be out of date."""
        return hashlib.sha256(self.of_ink(_PROBE).tobytes()).hexdigest()[:16]

    def of_scores(self, scores: Scores) -> Traits:
        return Traits(
            scores.vector[-self.width :] if self._same_code else self._code(scores.field),
            scores.graph if self._same_graph else HOG(scores.field),
        )

    def of_ink(self, strokes: list[Doubles]) -> Traits:
        # A canvas drops repeated points, and an example must look as it did there.
        lines = rejoined([points[np.r_[True, np.diff(points, axis=0).any(1)]] for points in strokes])
        field = LiveField().follow(dict(enumerate(lines)), ())
        return Traits(self._code(field), HOG(field))

    def of_bytes(self, data: bytes) -> Traits | None:
        """The reverse of `Traits.tobytes`; None for what it cannot have made."""
        count, rest = divmod(len(data) - self.width, HOG.width + 2)
        if rest or not 0 <= count <= HOG.nodes:
            return None
        flat = np.frombuffer(data, np.uint8)
        nodes = flat[self.width :].reshape(-1, HOG.width + 2)
        return Traits(flat[: self.width], StarGraph(nodes[:, : HOG.width], nodes[:, HOG.width :]))

    def _code(self, field: Bytes) -> Bytes:
        code = np.empty(self.width, np.uint8)
        self._encoder(field, code)
        return code
