"""A search over many photos: its time, its memory, and how much of the exact result it keeps.

The photos are synthetic. Each blends the regions of two real ones, by a random share, and adds noise.
"""

import multiprocessing
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.common import arguments, heading, peak_megabytes, quickdraw, row
from inkbus.models.retrieval import Index, batches, folder, photos, scan
from inkbus.models.retrieval.build import build

COUNTS = (10_000, 100_000)
NOISE = 0.25
"""Against the spread of real regions."""


def multiply(real: Path, into: Path, count: int) -> None:
    shutil.copytree(real, into)
    index, rng = Index.open(real), np.random.default_rng(count)
    table, places = index.photos, np.arange(folder.REGIONS)
    vectors = np.stack([scan.vectors_at(table, np.full_like(places, i), places) for i in range(table.rows)])
    spread = vectors.std((0, 1))
    priors = table["terms"][:, :, 1] + np.stack([photos.normalisers(each, index.space) for each in vectors])
    with batches.new_batch(into, "default") as batch:
        for number in range(count):
            (a, b), share = rng.integers(table.rows, size=2), rng.uniform(0, np.pi / 4)
            blend = np.cos(share) * vectors[a] + np.sin(share) * vectors[b]
            blend += NOISE * spread * rng.standard_normal(blend.shape, np.float32)
            made = scan.stored(blend, priors[a] - photos.normalisers(blend.astype(np.float32), index.space))
            batch.tables["photos"].append(table.row(a) | made | {"id": number, "content": b""})
        batch.seal()
    folder.write(into / folder.MANIFEST, replace(folder.read_manifest(into), batch=batch.folder.name))


def measure(path: Path, data: Path) -> None:
    """In a process of its own, for the sake of the memory figure."""
    index, drawings = Index.open(path), quickdraw(data, "test")[::40]
    index.warm_up()
    seconds = []
    for drawing in drawings:
        start = time.perf_counter()
        index.search(drawing.strokes, 10)
        seconds.append(time.perf_counter() - start)
    peak = peak_megabytes()
    kept = []
    for query in (index.space.query(drawing.strokes) for drawing in drawings[::2]):
        exact = photos.rank(index.photos, query, 10, len(index)).rows
        kept.append(np.isin(exact, photos.rank(index.photos, query, 10).rows).mean())
    times = (f"{1e3 * each:.1f}" for each in np.percentile(seconds, [50, 99]))
    row(len(index), *times, f"{peak:.0f}", f"{np.mean(kept):.1%}")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--keep", type=Path, help="as for benchmarks.retrieval")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        real = (given.keep or Path(scratch)) / "Caltech-default"
        build([given.data / "photos/caltech"], real)
        heading("Photos", "p50, ms", "p99, ms", "Peak memory, MB", "Of the exact top 10")
        for count in COUNTS:
            multiply(real, Path(scratch, str(count)), count)
            process = multiprocessing.get_context("spawn").Process(
                target=measure, args=[Path(scratch, str(count)), given.data]
            )
            process.start()
            process.join()


if __name__ == "__main__":
    main()
