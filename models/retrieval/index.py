"""An open index: what programs search."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec
import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.ink.points import Points, check_size
from inkbus.models.recognition.model import checked_strokes
from inkbus.models.retrieval import drawings, photos
from inkbus.models.retrieval.folder import MEND, blamed, open_batch
from inkbus.models.retrieval.records import Content, Hit, Item, Ranked, Record, unpack_outline
from inkbus.models.retrieval.space import SearchQuery
from inkbus.models.retrieval.table import Table
from inkbus.models.retrieval.tools import load_tools

OUTLINE_POINTS = 100
"""At most. Every subscriber must decode them, for each photo in each update."""
Locator = Callable[[Record, int], Doubles]
"""From a photo and its best region to the object's outline, in shares of the photo's size."""

_records, _contents = msgspec.msgpack.Decoder(Record), msgspec.msgpack.Decoder(Content)


class Index:
    """Memory-mapped and immutable, so threads may share one. It does not see later updates of its folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        manifest, batch = open_batch(folder)
        self.photos, self.drawings = batch.table("photos"), batch.table("drawings")
        self.space, self._codebook, _ = load_tools(folder, manifest)

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> "Index":
        return cls(Path(folder))

    def __len__(self) -> int:
        return self.photos.rows + self.drawings.rows

    def search(self, strokes: Iterable[Points], top: int = 12, *, by_shape: bool = False) -> list[Hit]:
        """The `top` items most like a drawing, the best first. None without ink.

        `by_shape` ignores what the drawing is taken for, as suits a symbol that was taught.
        """
        if top < 1:
            raise ValueError(f"top: expected 1 or more, got {top}")
        ink = checked_strokes(strokes)
        check_size(sum(map(len, ink)), len(ink))
        if not ink:
            return []
        query, hits = self.space.query(ink, by_shape), list[Hit]()
        with blamed(self.folder, MEND):
            if self.photos.rows:
                hits += self._photos(query, top)
            if self.drawings.rows:
                hits += [hit for hit, _ in _hits(self.drawings, drawings.rank(self.drawings, query, top))]
        return sorted(hits, key=lambda hit: -hit.score)[:top]

    def item(self, item: str) -> Item:
        """Raises KeyError for anything but the `item` of a hit."""
        try:
            number = np.uint64(int(item, 16))
        except (ValueError, OverflowError):
            raise KeyError(item) from None
        for table in self.photos, self.drawings:
            for row in np.flatnonzero(table["id"] == number).tolist():
                with blamed(self.folder, MEND):
                    record = _records.decode(table.blob("record", row))
                    content = _contents.decode(table.blob("content", row))
                    points = [np.frombuffer(each, "<f4").astype(float) for each in content.strokes or ()]
                    strokes = [each.reshape(-1, 2) for each in points]
                about = record.kind, record.name, record.label, record.size
                return Item(*about, content.thumbnail, strokes or None, content.svg, record.title)
        raise KeyError(item)

    def warm_up(self) -> None:
        """Compile, or load from the cache, what a search of this index needs."""
        self.search([[(0, 0), (9, 9), (0, 9)]], 1)

    def rank_photos(self, query: SearchQuery, top: int) -> tuple[Ranked, Locator]:
        """By the index's method; and how that finds the object in a photo."""
        if self._codebook is None:
            return photos.rank(self.photos, self.space, query, top), _stored_outline
        from inkbus.models.papers.hu2011.ranking import BagSearch

        search = BagSearch(self._codebook, query.strokes)
        scores = search.scores(self.photos["words"])
        rows = np.argsort(-scores.max(1), kind="stable")[:top]
        # The paper has no way to tell that a thing is absent, so it shows every hit.
        ranked = Ranked(rows, scores[rows].max(1), np.ones(len(rows), np.bool_), scores[rows].argmax(1))
        return ranked, lambda record, region: search.outline(record.segmentation, region)

    def _photos(self, query: SearchQuery, top: int) -> Iterator[Hit]:
        ranked, outline_of = self.rank_photos(query, top)
        for (hit, record), region in zip(_hits(self.photos, ranked), ranked.regions, strict=True):
            if record.size is None:
                raise ValueError(f"the record of {hit.name} has no size")
            path = np.rint(outline_of(record, region) * record.size).astype(int)
            outline = np.vstack([path[: -1 : 1 + len(path) // OUTLINE_POINTS], path[-1:]])
            box = *outline.min(0).tolist(), *outline.max(0).tolist()
            yield hit._replace(size=record.size, box=box, outline=list(map(tuple, outline.tolist())))


def _stored_outline(record: Record, region: int) -> Doubles:
    return unpack_outline(record.outlines[region])


def _hits(table: Table, ranked: Ranked) -> Iterator[tuple[Hit, Record]]:
    if not np.isfinite(ranked.scores).all():
        raise ValueError("its vectors have been damaged since it was opened")
    for row, score, sure in zip(*(column.tolist() for column in ranked[:3]), strict=True):
        record = _records.decode(table.blob("record", row))
        about = f"{table['id'][row]:016x}", record.kind, record.name, os.fsdecode(record.path)
        yield Hit(*about, score, record.label, sure=sure, title=record.title), record
