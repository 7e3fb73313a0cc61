"""Hu, Wang and Collomosse's own ranking of photos: GF-HOG words on the contours of a bag of regions."""

import io
from collections.abc import Iterable

import msgspec
import numpy as np
from PIL import Image

from inkbus.models.arrays import Bytes, Doubles, Floats, Mask
from inkbus.models.photos.contrast import contrast_of
from inkbus.models.photos.descriptors import Descriptor, gf_hog, sampled
from inkbus.models.photos.hierarchy import tree_of
from inkbus.models.photos.locate import locate
from inkbus.models.photos.maps import Bag, contour_map, sketch_map
from inkbus.models.photos.mosaic import mosaic_of
from inkbus.models.photos.words import Codebook
from inkbus.models.retrieval.folder import REGIONS, WORDS
from inkbus.models.retrieval.photos import Ranked
from inkbus.models.retrieval.records import Record, Size
from inkbus.models.retrieval.table import Table

CODEBOOK_SIZE = 500
CODEBOOK_PHOTOS = 60


def bag_of(rgb: Bytes) -> Bag:
    """`REGIONS` nodes. A photo too plain to have that many repeats some."""
    mosaic = mosaic_of(contrast_of(rgb))
    tree = tree_of(mosaic)
    leaves = tree.cut(REGIONS // 2 + 1)
    above = np.arange(len(tree.parents) - len(leaves) + 1, len(tree.parents) - 1)
    nodes = np.resize(np.concatenate([leaves, above]), REGIONS)
    of_tile = tree.members[leaves].argmax(0).astype(np.uint8)
    return Bag(of_tile[mosaic.tiles], tree.members[nodes][:, tree.members[leaves].argmax(1)])


def contour_maps(bag: Bag) -> list[Mask]:
    return [contour_map(bag.mask(node)) for node in range(REGIONS)]


def described(maps: Iterable[Mask], descriptor: Descriptor = gf_hog, points: int = WORDS) -> Floats:
    return np.stack([descriptor(edges, sampled(edges, points)) for edges in maps])


def packed(bag: Bag) -> bytes:
    picture = io.BytesIO()
    Image.fromarray(bag.leaves).save(picture, "PNG")
    return msgspec.msgpack.encode([picture.getvalue(), bag.members.tolist()])


def _unpacked(data: bytes) -> Bag:
    picture, members = msgspec.msgpack.decode(data, type=tuple[bytes, list[list[bool]]])
    return Bag(np.asarray(Image.open(io.BytesIO(picture), formats=["PNG"])), np.array(members))


class Search:
    def __init__(self, codebook: Codebook, strokes: list[Doubles]) -> None:
        self._codebook = codebook
        self._map = sketch_map(strokes)
        self._descriptors = described([self._map])[0]

    def rank(self, table: Table, top: int) -> Ranked:
        """Each photo by its best region map."""
        sketch, maps = self._codebook.words(self._descriptors), table["words"].reshape(-1, WORDS)
        scores = self._codebook.similarities(sketch, maps).reshape(-1, REGIONS)
        rows = np.argsort(-scores.max(1), kind="stable")[:top]
        return Ranked(rows, scores[rows].max(1), scores[rows].argmax(1))

    def outline(self, record: Record, region: int, size: Size) -> Doubles:
        mask = _unpacked(record.segmentation).mask(region)
        return np.asarray(locate(mask, self._map, self._descriptors) / mask.shape[::-1] * size)
