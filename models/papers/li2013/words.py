"""The bag of features (section 3.4): a star graph's descriptors, softly assigned to a codebook's words."""

import numpy as np

from inkbus.models.arrays import Bytes, Floats
from inkbus.models.features.graph import StarGraph
from inkbus.models.features.vector import Vectoriser
from inkbus.models.papers.li2013.descriptors import PaperDescriptor


def unit_length(rows: Bytes) -> Floats:
    values = rows.astype(np.float32)
    return np.asarray(values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1))


class Codebook(Vectoriser):
    def __init__(self, descriptor: PaperDescriptor, words: Floats, sigma: float) -> None:
        """`words` are (words, descriptor width), among descriptors of unit length."""
        super().__init__(descriptor, None)
        self.words, self.sigma = words, sigma
        self.width = self.pooled_width = len(words)
        self._halves = (words**2).sum(1) / 2

    def __call__(self, field: Bytes, graph: StarGraph) -> Bytes:
        return self.bag(graph)

    def bag(self, graph: StarGraph) -> Bytes:
        """Each node shares one vote by `exp(-distance² / 2 sigma²)`. The commonest word gets 255.

        The counts' square roots are taken, or the words of one long stroke drown out the rest.
        """
        closeness = unit_length(graph.descriptors) @ self.words.T - self._halves
        closeness -= closeness.max(1, keepdims=True)
        # Votes so small would be subnormal numbers, which are slow.
        votes = np.exp(np.maximum(closeness / self.sigma**2, -60))
        histogram = np.sqrt(1 / votes.sum(1) @ votes)
        return np.asarray(np.rint(histogram * (255 / histogram.max(initial=1e-12))), np.uint8)
