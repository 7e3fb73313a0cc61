"""A search over many photos: its time, its memory, and how much of the exact result it keeps.

The photos are synthetic. Each blends the regions of two real ones, by a random share, and adds noise to
them and to what the photo model saw.
"""

import multiprocessing
import shutil
import tempfile
import time
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from benchmarks.common import arguments, heading, peak_megabytes, quickdraw, row
from benchmarks.photo_sets import PhotoSet
from benchmarks.search_quality import indexed
from inkbus.models.retrieval import Index, batches, folder, photos, records, scan

NOISE = 0.25
"""Against the spread of real regions."""
AT_ONCE = 1000
ASKED = 40
"""Drawings of each kind."""


def multiply(real: Index, into: Path, count: int) -> None:
    shutil.copytree(real.folder, into)
    table, manifest, rng = real.photos, folder.read_manifest(into), np.random.default_rng(count)
    vectors = np.stack([scan.vectors_at(table, i, slice(None)) for i in range(table.rows)])
    _, each, width = vectors.shape
    priors = table["terms"][:, :, 1] + np.stack([photos.normalisers(own, real.space) for own in vectors])
    noises = NOISE * vectors.std((0, 1)) * rng.standard_normal((10 * AT_ONCE, each, width), np.float32)
    outlines = each * [records.pack_outline(np.array([(0, 0), (1, 1.0)]))]
    record = msgspec.msgpack.encode(records.Record("photo", "made", b"made", None, (9, 9), outlines))
    with batches.new_batch(into, manifest) as batch:
        for first in range(0, count, AT_ONCE):
            a, b = rng.integers(table.rows, size=(2, AT_ONCE))
            share = rng.uniform(0, np.pi / 4, (AT_ONCE, 1, 1)).astype(np.float32)
            blend = np.cos(share) * vectors[a] + np.sin(share) * vectors[b]
            blend = (blend + noises[rng.integers(len(noises), size=AT_ONCE)]).reshape(-1, width)
            made = scan.stored(blend, priors[a].ravel() - photos.normalisers(blend, real.space))
            part = {name: table[name][a] for name in ("things", "pose", "places") if name in table}
            part["things"][..., 1] = part["things"][..., 1] * rng.uniform(0.7, 1, (AT_ONCE, folder.THINGS))
            part |= {name: column.reshape(AT_ONCE, each, -1) for name, column in made.items()}
            part |= {
                "id": first + np.arange(AT_ONCE),
                "record": AT_ONCE * [record],
                "content": AT_ONCE * [b""],
            }
            batch.tables["photos"].extend(part)
        batch.seal()
    folder.write_json(into / folder.MANIFEST, replace(manifest, batch=batch.folder.name))


def measure(path: Path, data: Path) -> None:
    """In a process of its own, for the sake of the memory figure. Times are processor time."""
    present = PhotoSet.read(data, "Caltech", "test").queries
    classes = {each.label for each in present}
    absent = [each for each in quickdraw(data, "test") if each.label not in classes]
    kinds = {"A thing that is there": present, "One that is not": absent}
    asked = {kind: drawings[:: len(drawings) // ASKED][:ASKED] for kind, drawings in kinds.items()}
    index, seconds = Index.open(path), {kind: [] for kind in kinds}
    for kind in 2 * list(kinds):  # The first round maps the pages.
        seconds[kind].clear()
        for drawing in asked[kind]:
            start = time.thread_time()
            index.search(drawing.strokes, 10)
            seconds[kind].append(time.thread_time() - start)
    peak = peak_megabytes()
    weights = photos.WITH_MODEL if "places" in index.photos else photos.WITHOUT_MODEL
    for kind, drawings in asked.items():
        kept = []
        for query in (index.space.query(drawing.strokes) for drawing in drawings[::3]):
            exact, found = (
                photos.rank(index.photos, index.space, query, 10, own).rows
                for own in (weights._replace(candidates=5 * len(index)), weights)
            )
            kept.append(np.isin(exact, found).mean())
        times = (f"{1e3 * each:.1f}" for each in np.percentile(seconds[kind], [50, 99]))
        row(len(index), kind, *times, f"{peak:.0f}", f"{np.mean(kept):.1%}")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--keep", type=Path, help="as for benchmarks.retrieval")
    parser.add_argument("--method", default="model", choices=["model", "default"])
    parser.add_argument("--photos", type=int, default=1_000_000, help="a million take 3.4 GB of disk")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        real = indexed(given.data / "photos/caltech", given.keep or Path(scratch), given.method)
        made = real.folder.with_name(f"{given.method}-{given.photos}")
        if not made.exists():
            multiply(real, Path(scratch, "made"), given.photos)
            shutil.move(Path(scratch, "made"), made)
        heading("Photos", "Drawing", "p50, ms", "p99, ms", "Peak memory, MB", "Of the exact top 10")
        process = multiprocessing.get_context("spawn").Process(target=measure, args=[made, given.data])
        process.start()
        process.join()


if __name__ == "__main__":
    main()
