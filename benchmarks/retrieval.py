"""What a search finds: photos with and without the photo model, their boxes and poses, icons and sketches.

Photos and icons are asked about the half of the classes that the weights were not chosen on.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, heading, peak_megabytes, quickdraw, row
from benchmarks.photo_sets import SETS, PhotoSet
from benchmarks.search_quality import FacingTrial, IconTrial, PhotoTrial, indexed, percents
from inkbus.models.photos.photo_model import DEFAULT_PHOTO_MODEL
from inkbus.models.retrieval import Index, builtin, drawings
from inkbus.models.retrieval.build import PhotoModelWish, build
from inkbus.models.workers import Workers

HALF = slice(1, None, 2)
METHODS = {"model": "with the photo model", "default": "without", "paper": "by the paper's method"}
PARTS = (*METHODS, "icons", "sketches", "indexing")


def photo_rows(data: Path, queries: str, keep: Path, methods: list[str], half: slice) -> None:
    heading("Photos", "mAP, %", "Boxes with IoU ≥ 0.5", "Sure, there", "Sure, not there", "Facing")
    for method in methods:
        facing = [""] if method == "paper" else percents(FacingTrial(data, queries, keep, method).share())
        for name, folder in SETS.items():
            trial = PhotoTrial(data, name, queries, indexed(data / "photos" / folder, keep, method), half)
            boxes = f"{np.mean(good):.1%} of {len(good)}" if (good := trial.boxes()) else ""
            sure = ["", ""] if method == "paper" else percents(*trial.sure())
            row(f"{name}, {METHODS[method]}", *percents(trial.mean_precision()), boxes, *sure, *facing)


def icon_rows(data: Path, queries: str, index: Index, half: slice) -> None:
    trial = IconTrial(data, queries, index, half)
    title = f"{len(trial.present)} drawings whose label names an icon, %"
    heading(title, "First", "In five", "Ticks and crosses", "Sure, there", "Sure, not there")
    row("By shape alone", *percents(*trial.measure(drawings.WEIGHTS._replace(name=0))))
    row("With the icons' names", *percents(*trial.measure()))


def sketch_rows(data: Path, queries: str, folder: Path) -> None:
    start = time.perf_counter()
    build([data / "quickdraw/train.ndjson.gz"], folder)
    seconds, sketches, same, times = time.perf_counter() - start, Index.open(folder), [], []
    for query in quickdraw(data, queries)[::5]:
        start = time.perf_counter()
        hits = sketches.search(query.strokes, 10)
        times.append(time.perf_counter() - start)
        same += [hit.label == query.label for hit in hits]
    heading("Sketches", "Of the query's label among the first 10, %", "Search, median ms", "Indexing, s")
    row(len(sketches), *percents(np.mean(same)), f"{1e3 * np.median(times):.1f}", f"{seconds:.0f}")


def indexing_rows(data: Path, folder: Path) -> None:
    """By processor time, from the first photo that is done to the last."""
    heading("Indexing", "Photos a second a core", "Peak memory, MB")
    files, times = PhotoSet.read(data, "ETHZ", "valid").files[::5], []
    for method, model in ("default", None), ("model", DEFAULT_PHOTO_MODEL):
        times.clear()
        build(
            files,
            folder / method,
            workers=Workers(processes=False),
            progress=lambda task, *_: task == "Indexing files" and times.append(time.process_time()),
            photo_model=PhotoModelWish(model),
        )
        row(METHODS[method], f"{(len(times) - 1) / (times[-1] - times[0]):.1f}", f"{peak_megabytes():.0f}")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--queries", default="test", choices=["test", "valid"])
    parser.add_argument("--keep", type=Path, help="a folder in which indexes and embeddings are kept")
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--all-classes", action="store_true", help="also those that were tuned on")
    parser.add_argument("--icons", type=Path, help="an index of another icon set than the built-in one")
    given = parser.parse_args()
    half = slice(None) if given.all_classes else HALF
    with tempfile.TemporaryDirectory() as scratch:
        if "indexing" in given.parts:  # First, for the sake of its memory figure.
            indexing_rows(given.data, Path(scratch))
        if methods := [method for method in METHODS if method in given.parts]:
            photo_rows(given.data, given.queries, given.keep or Path(scratch), methods, half)
        if "icons" in given.parts:
            icon_rows(given.data, given.queries, Index.open(given.icons or builtin.folder("icons")), half)
        if "sketches" in given.parts:
            sketch_rows(given.data, given.queries, Path(scratch, "sketches"))


if __name__ == "__main__":
    main()
