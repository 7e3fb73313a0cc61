"""Scenes: how many objects are found and named, how calm the result is, and what a stroke costs."""

import time
from collections.abc import Callable
from itertools import cycle

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from benchmarks.common import arguments, heading, quickdraw, row
from inkbus.models import DrawnObject, Model, Recognition
from inkbus.models.arrays import Doubles
from inkbus.models.grouping.evaluation import evaluate_pages, matches
from inkbus.models.grouping.page import measure
from inkbus.models.grouping.training.made_scenes import Scene, box_of, fitted, side_by_side
from inkbus.models.ink import Drawing, read_drawings

PEN_RATE = 10
"""Recognitions a second that one pen asks for while it draws."""


def as_scene(page: Drawing) -> Scene:
    return Scene.of([(label, [page.strokes[i][:, :2] for i in places]) for label, places in page.objects])


def by_nearness(pages: list[Drawing]) -> float:
    """The share found by joining strokes that are near each other, at the best of some thresholds."""
    found = np.zeros(len(shares := (0.005, 0.01, 0.02, 0.03, 0.05)))
    for page in pages:
        size, points = len(page.strokes), measure(page.strokes).samples.transpose(0, 2, 1).reshape(-1, 2)
        gaps = cdist(points, points).reshape(size, -1, size, len(points) // size).min((1, 3))
        for i, share in enumerate(shares):
            count, owners = connected_components(gaps <= share * np.ptp(points, axis=0).max())
            places = [np.flatnonzero(owners == k).tolist() for k in range(count)]
            groups = [DrawnObject(each[0], each, (0, 0, 0, 0), False, []) for each in places]
            found[i] += sum(match is not None for match in matches(page, groups))
    return found.max() / sum(len(page.objects) for page in pages)


def quality(model: Model, real: list[Scene], singles: list[Drawing], made_pages: int, nearness: bool) -> None:
    rng, options = np.random.default_rng(0), model.options(1, mode="scene")
    inks = [(str(each.label), each.strokes) for each in singles]
    picks = (rng.integers(len(inks), size=rng.integers(1, 7)) for _ in range(made_pages))
    made = [side_by_side([inks[i] for i in pick], rng) for pick in picks]
    heading("Pages", "Objects", "Groups", "Found", "Found and named", *["Found by nearness"] * nearness)
    for name, scenes in {
        "Real": real,
        "Real, shuffled": [scene.shuffled(rng) for scene in real],
        "Made": made,
        "Made, a tenth of the strokes late": [scene.with_late_strokes(0.1, rng) for scene in made],
    }.items():
        pages = [scene.as_page() for scene in scenes]
        report = evaluate_pages(model.recognize_all(pages, options, ahead=False))
        shares = [report.found, report.named, *([by_nearness(pages)] if nearness else [])]
        row(name, report.objects, report.groups, *(f"{share:.1%}" for share in shares))

    def top_1(results: list[Recognition]) -> str:
        right = [result.labels[0].label == label for result, (label, _) in zip(results, inks, strict=True)]
        return f"{np.mean(right):.1%}"

    heading("Single drawings", "Stay one object", "Top-1 as a scene", "Top-1 as an object")
    results = [model.recognize(ink, options) for _, ink in inks]
    whole = np.mean([len(result.objects or ()) == 1 for result in results])
    row(len(inks), f"{whole:.1%}", top_1(results), top_1([model.recognize(ink) for _, ink in inks]))


def calm(model: Model, scenes: list[Scene]) -> None:
    """Objects that the user has left: how often the next pen-up changes one's id or label."""
    options, counts = model.options(1, mode="scene"), np.zeros((2, 2), np.int64)
    for scene in scenes:
        canvas, before = model.canvas(), []
        for stroke, owner in zip(scene.strokes, scene.owners, strict=True):
            canvas.add_stroke(stroke)
            after = canvas.recognize(options).objects or []
            names, box = {each.id: each.labels[0].label for each in after}, box_of([stroke])
            for each in before:
                if owner not in scene.owners[each.strokes]:
                    own = np.reshape(each.box, (2, 2))
                    is_apart = max(*(own[0] - box[1]), *(box[0] - own[1])) > 0.25 * (own[1] - own[0]).max()
                    counts[int(is_apart)] += 1, names.get(each.id) == each.labels[0].label
            before = after
    heading("A stroke of another object", "Cases", "A finished object keeps its id and label")
    for name, (cases, kept) in zip(("On or beside it", "Elsewhere"), counts, strict=True):
        row(name, cases, f"{kept / cases:.2%}")


def tiled(scenes: list[Scene], count: int) -> list[Doubles]:
    """Real scenes in rows, close together, as one page."""
    strokes: list[Doubles] = []
    for i, scene in enumerate(cycle(scenes)):
        corner = 1050.0 * np.array(divmod(i, 8)[::-1])
        strokes += fitted(scene.strokes, np.array([corner, corner + 1000]), 1)
        if len(strokes) >= count:
            break
    return strokes[:count]


def speed(model: Model, real: list[Scene], clock: Callable[[], float]) -> None:
    options = model.options(mode="scene")
    heading("Strokes on the page", "Pen-up, median (ms)", "p99", "Erasing, median", "Pens a core")
    for size, pages in (200, 8), (2000, 3):
        ups, moves, erasures = [], [], []
        for page in range(pages):
            strokes, canvas, live = tiled(real[page * 20 :], size), model.canvas(), min(150, size // 4)

            def timed(seconds: list[float], canvas=canvas) -> None:
                start = clock()
                canvas.recognize(options)
                seconds.append(1000 * (clock() - start))

            canvas.sync(dict(enumerate(strokes[:-live])))
            timed([])
            for stroke in strokes[-live:]:
                number = canvas.add_stroke(stroke)
                timed(ups)
                canvas.extend_stroke(number, stroke[-1:] + 1)
                timed(moves)
            for number in range(0, size, size // 10):
                canvas.erase(number)
                timed(erasures)
        figures = np.median(ups), np.percentile(ups, 99), np.median(erasures)
        row(size, *(f"{ms:.2f}" for ms in figures), round(1000 / PEN_RATE / np.mean(moves)))

    heading("2,000 strokes at once", "Seconds", "Objects")
    rng = np.random.default_rng(0)
    for name, strokes in {
        "A page of real scenes": tiled(real, 2000),
        "Scribbles on one spot": list(rng.uniform(0, 100, (2000, 20, 2))),
        "One stroke, repeated": [np.array([[0.0, 0], [50, 20], [100, 0]])] * 2000,
        "Real strokes on one spot": [
            fitted([s], np.array([[0, 0], [99, 99]]), 1)[0] for s in tiled(real, 2000)
        ],
    }.items():
        start = clock()
        objects = model.recognize(strokes, options).objects or ()
        row(name, f"{clock() - start:.2f}", len(objects))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="*", help="quality, calm or speed; by default, all")
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth page and drawing")
    parser.add_argument("--nearness", action="store_true", help="also group by nearness alone")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, in place of wall time")
    parser.add_argument("--model", help="a model folder")
    given = parser.parse_args()
    model, parts = Model.load(given.model), given.parts or ["quality", "calm", "speed"]
    real = list(map(as_scene, read_drawings([given.data / "scenes" / f"{given.split}.ndjson.gz"])))
    if "quality" in parts:
        singles = quickdraw(given.data, given.split)[:: given.every]
        quality(model, real[:: given.every], singles, 1000 // given.every, given.nearness)
    if "calm" in parts:
        calm(model, real[:: 2 * given.every])
    if "speed" in parts:
        speed(model, real, time.thread_time if given.cpu_time else time.perf_counter)


if __name__ == "__main__":
    main()
