"""What the category filter sees of a drawing: its pooled star graph, then the encoder's code."""

import numpy as np

from inkbus.models.arrays import Bytes
from inkbus.models.features import layout
from inkbus.models.features.encoder import Encoder
from inkbus.models.features.graph import Descriptor, StarGraph


class Vectoriser:
    def __init__(self, descriptor: Descriptor, encoder: Encoder | None) -> None:
        self.descriptor = descriptor
        self.encoder = encoder
        self.pooled_width = layout.QUADRANTS * descriptor.width
        self.width = self.pooled_width + (0 if encoder is None else encoder.width)

    def __call__(self, field: Bytes, graph: StarGraph) -> Bytes:
        vector = np.empty(self.width, np.uint8)
        layout.pool(graph.descriptors, graph.places, vector)
        if self.encoder is not None:
            self.encoder(field, vector[self.pooled_width :])
        return vector
