"""Hu, Wang and Collomosse's own ranking of photos: GF-HOG words on the contours of a bag of regions."""

import io
from collections.abc import Iterable

import msgspec
import numpy as np
from PIL import Image

from inkbus.models.arrays import Bytes, Doubles, Floats, Mask, Words
from inkbus.models.papers.hu2011 import NODES, WORDS
from inkbus.models.papers.hu2011.descriptors import Descriptor, gf_hog, sampled
from inkbus.models.papers.hu2011.locate import locate
from inkbus.models.papers.hu2011.maps import Bag, contour_map, sketch_map
from inkbus.models.papers.hu2011.words import RegionCodebook
from inkbus.models.photos.contrast import contrast_of
from inkbus.models.photos.hierarchy import tree_of
from inkbus.models.photos.mosaic import mosaic_of


def bag_of(rgb: Bytes) -> Bag:
    """`NODES` nodes. A photo too plain to have that many repeats some."""
    mosaic = mosaic_of(contrast_of(rgb))
    tree = tree_of(mosaic)
    leaves = tree.cut(NODES // 2 + 1)
    above = np.arange(len(tree.parents) - len(leaves) + 1, len(tree.parents) - 1)
    nodes = np.resize(np.concatenate([leaves, above]), NODES)
    of_tile = tree.members[leaves].argmax(0).astype(np.uint8)
    return Bag(of_tile[mosaic.tiles], tree.members[nodes][:, tree.members[leaves].argmax(1)])


def contour_maps(bag: Bag) -> list[Mask]:
    return [contour_map(bag.mask(node)) for node in range(NODES)]


def described(maps: Iterable[Mask], descriptor: Descriptor = gf_hog, points: int = WORDS) -> Floats:
    return np.stack([descriptor(edges, sampled(edges, points)) for edges in maps])


def packed(bag: Bag) -> bytes:
    picture = io.BytesIO()
    Image.fromarray(bag.leaves).save(picture, "PNG")
    return msgspec.msgpack.encode([picture.getvalue(), bag.members.tolist()])


def _unpacked(data: bytes) -> Bag:
    picture, members = msgspec.msgpack.decode(data, type=tuple[bytes, list[list[bool]]])
    return Bag(np.asarray(Image.open(io.BytesIO(picture), formats=["PNG"])), np.array(members))


class BagSearch:
    def __init__(self, codebook: RegionCodebook, strokes: list[Doubles]) -> None:
        self._codebook = codebook
        self._map = sketch_map(strokes)
        self._descriptors = described([self._map])[0]

    def scores(self, words: Words) -> Floats:
        """Of each region map, from (photos, NODES, WORDS) words."""
        sketch = self._codebook.words(self._descriptors)
        return self._codebook.similarities(sketch, words.reshape(-1, WORDS)).reshape(-1, NODES)

    def outline(self, packed_bag: bytes, node: int) -> Doubles:
        """Of the object in one region map, as shares of the photo's width and height."""
        mask = _unpacked(packed_bag).mask(node)
        return np.asarray(locate(mask, self._map, self._descriptors) / mask.shape[::-1])
