"""The measures of a search that the report and the tuning share.

The classes of each photo set, in alphabetical order, go by turns to the tuning and to the report.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image, ImageOps

from benchmarks.common import quickdraw
from benchmarks.photo_sets import PhotoSet
from inkbus.disk import atomic
from inkbus.models.ink import read_drawings
from inkbus.models.photos.photo_model import DEFAULT_PHOTO_MODEL, PhotoModel
from inkbus.models.photos.regions import Region
from inkbus.models.recognition.model import DEFAULT_FOLDER
from inkbus.models.retrieval import Index, drawings, names, photo_rows, photos
from inkbus.models.retrieval.build import PhotoModelWish, build
from inkbus.models.workers import Workers

LOOKED_AT = 20
"""Results whose boxes are checked."""
SHOWN = 10
"""Results among which one must be sure."""

# Model-labelled: whether a class's first photos, and its first drawings in valid and in test, face left or
# right. A dot is for neither.
FACING = {
    "caltech/airplane": (".RRRRRRR", ".L.LLRLRR...L.", "LL..RRLL.L.LRL"),
    "caltech/car": ("LLLLLLLL", "RL.......R....", ".....R...L..R."),
    "caltech/motorbike": ("RRRRRRRR", "R.RL.LRL.L...L", ".R.L.RLL.RL.RR"),
    "caltech/helicopter": ("LL.LLLLL", ".L.....LRR..L.", "....LLL.LLL.LL"),
    "caltech/elephant": ("LLLLLLLL", ".L.LRLLL.R.RLL", "LLRR.RL.LRRR.L"),
    "caltech/kangaroo": ("R..RRR.R", "LLLRLL.RRR....", "RR.L.L..L.R..."),
    "caltech/rhinoceros": ("RRRRRRRR", "LLRLRLL.LLLLL.", "LRRLRLLL..R.LR"),
    "caltech/flamingo": ("L...LLLL", "LLRLRRRR.R.L.R", "RRRLRR.LLLLLRL"),
    "caltech/dolphin": ("LLLLLLLL", ".LLRL.LLRRLLRL", "LLR.LLR.RRRLRL"),
    "ethz/swan": ("RRRRRRRR", "RLRRRRRLLLLRLL", "RRLLL.LRRLLRLL"),
    "ethz/giraffe": ("LLLLLLLL", "RRLRLRLLLLRLRL", "LRLRLL.RRRRRLR"),
    "caltech/hedgehog": ("LLLLLLL.", "L.R.RRLLLLR...", "RLLL.R..R.L.RL"),
}

_drawings = cache(quickdraw)


@contextmanager
def cached(folder: Path) -> Iterator[None]:
    """Each photo is segmented once, and read by the photo model once, whatever encoder indexes it later."""
    segment, read = photo_rows.regions_of, PhotoModel.patches

    def kept(kind: str, pixels: bytes, compute: Callable[[], dict]) -> dict:
        path = folder / kind / f"{hashlib.sha256(pixels).hexdigest()[:16]}.npz"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            arrays = compute()
            with atomic.writing(path) as file:
                np.savez(file, **arrays)
        with np.load(path) as arrays:
            return dict(arrays)

    def patches(model: PhotoModel, photo: Image.Image) -> np.ndarray:
        found = kept("patches", photo.tobytes(), lambda: {"all": read(model, photo).astype(np.float16)})
        return found["all"].astype(np.float32)

    def regions(rgb: np.ndarray, count: int) -> list[Region]:
        def compute() -> dict:
            outlines, fields, priors = zip(*segment(rgb, count), strict=True)
            ends = np.cumsum([len(outline) for outline in outlines])
            return {"points": np.vstack(outlines), "ends": ends, "fields": fields, "priors": priors}

        found = kept("regions", rgb.tobytes(), compute)
        return list(
            map(Region, np.split(found["points"], found["ends"][:-1]), found["fields"], found["priors"])
        )

    with (
        mock.patch.object(PhotoModel, "patches", patches),
        mock.patch.object(photo_rows, "regions_of", regions),
    ):
        yield


def indexed(source: Path, keep: Path, method: str) -> Index:
    """`method` is `model`, `default` or `paper`. What is kept of another encoder is not used."""
    encoder = hashlib.sha256((DEFAULT_FOLDER / "encoder.onnx").read_bytes()).hexdigest()[:8]
    folder = keep / encoder / f"{source.name}-{method}"
    wish = PhotoModelWish(DEFAULT_PHOTO_MODEL if method == "model" else None)
    with cached(keep):
        own = "paper" if method == "paper" else "default"
        build([source], folder, own, "photos", Workers(processes=False), photo_model=wish)
    return Index.open(folder)


class PhotoTrial:
    """One index of a photo set, asked about half of its classes, and about things that it lacks."""

    def __init__(self, data: Path, name: str, queries: str, index: Index, half: slice) -> None:
        whole = PhotoSet.read(data, name, queries)
        classes = sorted({file.parent.name for file in whole.files})
        self.photos = whole._replace(queries=[q for q in whole.queries if q.label in classes[half]])
        self.index, self.present = index, [index.space.query(q.strokes) for q in self.photos.queries]
        every = _drawings(data, queries)
        others = set(sorted({q.label for q in every} - set(classes))[half])
        absent = [q for q in every if q.label in others]
        self.absent = [index.space.query(q.strokes) for q in absent[:: len(absent) // 340]]

    def _rank(self, query, top, weights):
        if weights is None:
            return self.index.rank_photos(query, top)[0]
        return photos.rank(self.index.photos, self.index.space, query, top, weights)

    def mean_precision(self, weights=None) -> float:
        count = len(self.index)
        weights = weights and weights._replace(sure_evidence=np.inf)  # Which hits are sure takes the longest.
        assert count == len(self.photos.files)
        scores = np.empty((len(self.present), count))
        for own, query in zip(scores, self.present, strict=True):
            own[self._rank(query, count, weights).rows] = -np.arange(count)
        return float(self.photos.precisions(scores).mean())

    def sure(self, weights=None) -> list[float]:
        """How often some hit is sure when the thing is there, and when it is not."""
        return [
            np.mean([self._rank(q, SHOWN, weights).sure.any() for q in asked])
            for asked in (self.present, self.absent)
        ]

    def boxes(self) -> list[bool]:
        """Whether each right photo's box has an IoU of 0.5 with a true one."""
        path = self.photos.folder / "boxes.json"
        truths = json.loads(path.read_text()) if path.exists() else {}
        return [
            any(_overlap(hit.box, box) >= 0.5 for box in truths[f"{hit.label}/{hit.name}"])
            for query in (self.photos.queries if truths else ())
            for hit in self.index.search(query.strokes, LOOKED_AT)
            if hit.label == query.label
        ]


def _overlap(a: list[float], b: list[float]) -> float:
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


class FacingTrial:
    """Photos of animals and vehicles, each beside its mirror image."""

    def __init__(self, data: Path, queries: str, keep: Path, method: str) -> None:
        self.asked, pairs = [], []
        for place, (ways, *drawn) in FACING.items():
            label = Path(place).name
            (keep / "facing" / label).mkdir(parents=True, exist_ok=True)
            for file, way in zip(sorted((data / "photos" / place).iterdir()), ways, strict=False):
                pair = [keep / "facing" / label / f"{file.stem}-{side}.png" for side in "LR"]
                if way != "." and not pair[1].exists():
                    photo = Image.open(file).convert("RGB")
                    for side, path in zip("LR", pair, strict=True):
                        (photo if side == way else ImageOps.mirror(photo)).save(path)
                pairs += [pair] * (way != ".")
            own = (each for each in _drawings(data, queries) if each.label == label)
            self.asked += [
                each for each in zip(own, drawn[queries == "test"], strict=False) if each[1] != "."
            ]
        self.index = indexed(keep / "facing", keep, method)
        files = sorted(file for pair in pairs for file in pair)
        self.pairs = [(pair[0].parent.name, *map(files.index, pair)) for pair in pairs]

    def share(self, weights=None) -> float:
        """How often the copy that faces as the drawing does comes first."""
        index, right = self.index, []
        weights = weights and weights._replace(sure_evidence=np.inf)
        for drawing, way in self.asked:
            query = index.space.query(drawing.strokes)
            ranks = np.argsort(photos.rank(index.photos, index.space, query, len(index), weights).rows)
            right += [(ranks[a] < ranks[b]) == (way == "L") for of, a, b in self.pairs if of == drawing.label]
        return float(np.mean(right))


class IconTrial:
    """Drawings of the labels that an icon set names, of those that it does not, and ticks and crosses."""

    def __init__(self, data: Path, queries: str, index: Index, half: slice) -> None:
        self.index, labels = index, index.space.labels
        self.names = np.array([index.item(f"{number:x}").name for number in index.drawings["id"]])
        strengths = np.array([names.of_icon(name, (), labels) for name in self.names])
        self.right = {label: own >= names.SYNONYM for label, own in zip(labels, strengths.T, strict=True)}
        related = {label for label, own in zip(labels, strengths.T, strict=True) if own.any()}
        every = _drawings(data, queries)
        wanted = set(sorted({each.label for each in every})[half])
        some = [each for each in every if each.label in wanted]
        asked = [(each.label, index.space.query(each.strokes)) for each in some[:: len(some) // 1100]]
        self.present = [(label, query) for label, query in asked if self.right[label].any()]
        self.absent = [query for label, query in asked if label not in related]
        marks = []
        # The ticks and crosses that may be tuned on are the first third. $1's crosses have a third line.
        for name, label in ("shapes/dollar", "tick"), ("gestures/mmg", "X"):
            own = list(read_drawings([data / f"{name}.ndjson.gz"], label.__eq__))
            marks += own[: len(own) // 3 : 4] if queries == "valid" else own[len(own) // 3 :: 4]
        self.marks = [(each.label, index.space.query(each.strokes)) for each in marks]

    def measure(self, weights=drawings.WEIGHTS) -> list[float]:
        """The right icon first; in the first five; a mark's icon first; sure when there; and when not."""
        table = self.index.drawings
        found = [(label, drawings.rank(table, query, 5, weights)) for label, query in self.present]
        right = np.array([self.right[label][ranked.rows] for label, ranked in found])
        first = [(label, self.names[drawings.rank(table, q, 1, weights).rows[0]]) for label, q in self.marks]
        return [
            right[:, 0].mean(),
            right.any(1).mean(),
            np.mean([name.split("-")[0] == {"tick": "check", "X": "x"}[label] for label, name in first]),
            np.mean([ranked.sure.any() for _, ranked in found]),
            np.mean([drawings.rank(table, query, 5, weights).sure.any() for query in self.absent]),
        ]


def percents(*shares: float) -> list[str]:
    return [f"{100 * share:.1f}" for share in shares]
