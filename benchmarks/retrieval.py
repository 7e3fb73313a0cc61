"""What a search finds: photos by the default ranking and by the paper's, their boxes, icons and sketches."""

import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, heading, quickdraw, row
from benchmarks.photo_sets import SETS, PhotoSet
from inkbus.models.retrieval import Hit, Index, builtin, drawings
from inkbus.models.retrieval.build import build

LOOKED_AT = 20
"""Results whose boxes are checked."""


def overlap(a: list[float], b: list[float]) -> float:
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def located(photos: PhotoSet, index: Index) -> str:
    if not (photos.folder / "boxes.json").exists():
        return ""
    truths = json.loads((photos.folder / "boxes.json").read_text())
    right: list[Hit] = [
        hit
        for query in photos.queries
        for hit in index.search(query.strokes, LOOKED_AT)
        if hit.label == query.label
    ]
    good = [any(overlap(hit.box, box) >= 0.5 for box in truths[f"{hit.label}/{hit.name}"]) for hit in right]
    return f"{np.mean(good):.1%} of {len(good)}"


def mean_precision(photos: PhotoSet, index: Index) -> float:
    assert len(index) == index.photos.rows == len(photos.files)
    scores = np.empty((len(photos.queries), len(index)))
    for own, query in zip(scores, photos.queries, strict=True):
        own[index.rank_photos(index.space.query(query.strokes), len(index))[0].rows] = -np.arange(len(index))
    return float(photos.precisions(scores).mean())


def photo_rows(data: Path, queries: str, folder: Path) -> None:
    heading("Photos", "mAP, %", "Boxes with IoU ≥ 0.5", "Photos indexed a second a core")
    for name in SETS:
        photos = PhotoSet.read(data, name, queries)
        for method in "default", "paper":
            start = time.perf_counter()
            added = build([photos.folder], folder / f"{name}-{method}", method).added
            rate = added / (time.perf_counter() - start) / len(os.sched_getaffinity(0))
            index = Index.open(folder / f"{name}-{method}")
            score = f"{100 * mean_precision(photos, index):.1f}"
            row(f"{name}, {method}", score, located(photos, index), f"{rate:.1f}" if added else "")


def drawing_rows(data: Path, queries: str, folder: Path) -> None:
    asked = quickdraw(data, queries)[::5]
    icons = Index.open(builtin.folder("icons"))
    names = np.array([icons.item(f"{number:x}").name.replace("-", " ") for number in icons.drawings["id"]])
    named = [(query.label, icons.space.query(query.strokes)) for query in asked if query.label in names]
    heading(f"{len(named)} drawings whose label names an icon", "That icon first, %", "In the first 5, %")
    for title, weight in ("By shape alone", 0.0), ("With the icons' names", drawings.NAME):
        found = np.array(
            [names[drawings.rank(icons.drawings, q, 5, weight)[0]] == label for label, q in named]
        )
        row(title, f"{100 * found[:, 0].mean():.1f}", f"{100 * found.any(1).mean():.1f}")
    start = time.perf_counter()
    added = build([data / "quickdraw/train.ndjson.gz"], folder / "sketches").added
    seconds, sketches, same, times = time.perf_counter() - start, Index.open(folder / "sketches"), [], []
    for query in asked:
        start = time.perf_counter()
        hits = sketches.search(query.strokes, 10)
        times.append(time.perf_counter() - start)
        same += [hit.label == query.label for hit in hits]
    heading("Sketches", "Of the query's label among the first 10, %", "Search, median ms", "Indexing, s")
    row(
        len(sketches),
        f"{100 * np.mean(same):.1f}",
        f"{1e3 * np.median(times):.1f}",
        f"{seconds:.0f}" if added else "",
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--queries", default="test", choices=["test", "valid"])
    parser.add_argument("--keep", type=Path, help="a folder in which the indexes are kept for the next run")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for rows in photo_rows, drawing_rows:
            rows(given.data, given.queries, given.keep or Path(scratch))


if __name__ == "__main__":
    main()
