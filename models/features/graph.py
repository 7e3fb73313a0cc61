"""The star graph: nodes on the ink, each with a descriptor and an offset from the drawing's centre."""

from typing import NamedTuple, Protocol

import numpy as np

from inkbus.models.arrays import Bytes

MASS = 255
"""What a descriptor's bytes add up to, at most. Matching relies on it to sum in bytes."""


class StarGraph(NamedTuple):
    descriptors: Bytes
    """(nodes, width): histograms of total `MASS`."""
    places: Bytes
    """(nodes, 2): x and y, with the star's centre at 128 and the field's edges at 0 and 256."""


class Descriptor(Protocol):
    """Turns an orientation field, or the image that its recogniser draws, into a star graph."""

    @property
    def nodes(self) -> int:
        """The most nodes that a graph can have."""

    @property
    def width(self) -> int: ...

    def __call__(self, view: Bytes, /) -> StarGraph: ...


class Graphs(NamedTuple):
    """Many star graphs, padded to one size."""

    descriptors: Bytes
    """(graphs, nodes, width)"""
    places: Bytes
    """(graphs, nodes, 2)"""
    counts: np.typing.NDArray[np.int64]

    @classmethod
    def of(cls, graphs: list[StarGraph], nodes: int, width: int) -> "Graphs":
        descriptors = np.zeros((len(graphs), nodes, width), np.uint8)
        places = np.zeros((len(graphs), nodes, 2), np.uint8)
        counts = np.array([len(graph.places) for graph in graphs], np.int64)
        for i, graph in enumerate(graphs):
            descriptors[i, : counts[i]], places[i, : counts[i]] = graph
        return cls(descriptors, places, counts)

    def graph(self, i: int) -> StarGraph:
        return StarGraph(self.descriptors[i, : self.counts[i]], self.places[i, : self.counts[i]])
