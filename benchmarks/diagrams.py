"""The mode `diagram`: what it finds and names on real and made pages, how well it fits, and how fast."""

import gzip
import json
import re
import time
from collections import Counter, defaultdict
from itertools import chain

import numpy as np

from benchmarks.common import arguments, heading, quickdraw, row
from inkbus.models import Model
from inkbus.models.ink import read_drawings
from inkbus.models.shapes import BOXES, CONNECTORS, MARKS
from inkbus.models.shapes.geometry import as_path, length, nearest
from inkbus.models.shapes.ink import Ink
from inkbus.models.shapes.paths import barbs, lines
from inkbus.models.shapes.training.pages import diagram

MEANINGS = {
    "process": {"rectangle"},
    "decision": {"diamond"},
    "data": {"parallelogram"},
    "connection": {"ellipse"},
    "terminator": {"ellipse", "stadium"},
    "arrow": {"arrow"},
}
ANIMALS_AND_VEHICLES = re.split(
    r",\s",
    """\
ant, bat, bear, bee, bird, butterfly, camel, cat, cow, crab, crocodile, dog, dolphin, duck, elephant, fish,
flamingo, frog, giraffe, hedgehog, horse, kangaroo, lion, lobster, monkey, mosquito, mouse, octopus, owl,
panda, parrot, penguin, pig, rabbit, raccoon, rhinoceros, scorpion, sea turtle, shark, sheep, snail, snake,
spider, squirrel, swan, tiger, whale, zebra, aircraft carrier, airplane, ambulance, bicycle, bulldozer, bus,
canoe, car, cruise ship, firetruck, helicopter, motorbike, pickup truck, police car, sailboat, school bus,
speedboat, submarine, tractor, train, truck, van""",
)
SHAPES = (*BOXES, *CONNECTORS, *MARKS)


def objects_of(model, strokes):
    return model.recognize(strokes, model.options(mode="diagram")).objects


def label_of(drawn):
    return drawn.labels[0].label


def match(objects, strokes, places):
    """The object that shares 90% of their joint ink with these strokes, if any."""

    def ink(some):
        return sum(length(as_path(strokes[place])) for place in some)

    own = set(places)
    near = (drawn for drawn in objects if not own.isdisjoint(drawn.strokes))
    return next((d for d in near if ink(own & {*d.strokes}) >= 0.9 * ink(own | {*d.strokes})), None)


def misfit(drawn, strokes):
    """The mean distance from an object's ink to its fit, over the longer side of its box."""
    ink, fitted = Ink([strokes[place] for place in drawn.strokes]), lines(label_of(drawn), drawn.shape)
    if label_of(drawn) == "arrow":
        # A head's size is not part of the geometry. It is taken from the ink.
        size = ink.size * np.hypot(max(ink.shaft.head[:2]), ink.shaft.head[2] + ink.shaft.head[3])
        fitted += [barbs(way, size) for way in (fitted[0], fitted[0][::-1])[: drawn.shape.heads or 1]]
    gaps = [min(nearest(line, z)[0] for line in fitted) for z in ink.origin + ink.size * ink.samples]
    return np.mean(gaps) / (ink.size * max(ink.extent.real, ink.extent.imag))


def percent(values):
    return f"{100 * np.mean(values):.1f}%" if len(values) else "-"


def table(title, results):
    """`results` has, for each kind, whether each was found, what it was called if wrongly, and its misfit."""
    heading(title, "Count", "Found", "Found and named", "Ink to fit", "Mistaken for")
    for kind, each in [*sorted(results.items()), ("all", [*chain(*results.values())])]:
        fits, wrong = (
            [fit for *_, fit in each if fit is not None],
            Counter(name for _, name, _ in each if name),
        )
        mistakes = ", ".join(f"{name} {count}" for name, count in wrong.most_common(3))
        found, named = percent([found for found, *_ in each]), percent([fit is not None for *_, fit in each])
        row(kind, len(each), found, named, percent(fits), mistakes)


def judged(drawn, strokes, meanings):
    if drawn is None:
        return False, None, None
    return (
        (True, None, misfit(drawn, strokes)) if label_of(drawn) in meanings else (True, label_of(drawn), None)
    )


def read_flowcharts(path, shuffled=False):
    rng = np.random.default_rng(0)
    for line in gzip.decompress(path.read_bytes()).splitlines():
        page = json.loads(line)
        strokes = [np.array(stroke[:2], float).T.copy() for stroke in page["drawing"]]
        order = rng.permutation(len(strokes)) if shuffled else np.arange(len(strokes))
        truth = [(each["word"], order.argsort()[each["strokes"]].tolist()) for each in page["objects"]]
        yield [strokes[i][:: rng.choice([1, -1]) if shuffled else 1] for i in order], truth


def flowcharts(model, pages, title):
    results, told, blocks = defaultdict(list), [], []
    for strokes, truth in pages:
        objects = objects_of(model, strokes)
        writing = {place for drawn in objects if label_of(drawn) == "writing" for place in drawn.strokes}
        for word, places in truth:
            told += [(place in writing) == (word == "text") for place in places]
            if word == "text":
                blocks.append(match(objects, strokes, places) is not None)
            else:
                results[word].append(judged(match(objects, strokes, places), strokes, MEANINGS[word]))
    table(title, results)
    print(f"\nStrokes rightly called writing or not: {percent(told)}. Its blocks found: {percent(blocks)}.")


def single_shapes(model, drawings):
    results, rng = defaultdict(list), np.random.default_rng(0)
    for drawing in drawings:
        turn = np.exp(2j * np.pi * rng.random())
        strokes = [(as_path(stroke) * turn).view(float).reshape(-1, 2) for stroke in drawing.strokes]
        meanings = {drawing.label}
        if drawing.label in ("rectangle", "diamond"):
            # As drawn, both are upright, so the box tells a square.
            width, height = np.ptp(np.concatenate(drawing.strokes)[:, :2], axis=0)
            meanings |= {"rectangle", "diamond"} if max(width, height) < 1.3 * min(width, height) else set()
        drawn = match(objects_of(model, strokes), strokes, range(len(strokes)))
        results[drawing.label].append(judged(drawn, strokes, meanings))
    table("`shapes/`, turned", results)


def made_diagrams(model, count):
    results, ends, insides, rng = defaultdict(list), [], [], np.random.default_rng(2027)
    for _ in range(count):
        strokes, parts = diagram(rng)
        objects = objects_of(model, strokes)
        holder = {place: drawn.id for drawn in objects for place in drawn.strokes}
        # The object that stands for a part is the one with its longest stroke.
        ids = {part: holder[max(part.strokes, key=lambda i: length(as_path(strokes[i])))] for part in parts}
        by_id = {drawn.id: drawn for drawn in objects}
        for part in parts:
            drawn = by_id[ids[part]]
            if part.label in SHAPES:
                results[part.label].append(
                    judged(match(objects, strokes, part.strokes), strokes, {part.label})
                )
            if part.label == "arrow" and part.to:
                wanted = [(ids[part.source], ids[part.to]), (ids[part.to], ids[part.source])][: part.heads]
                ends.append(label_of(drawn) == "arrow" and (drawn.from_, drawn.to) in wanted)
            if part.inside:
                insides.append(drawn.inside == ids[part.inside])
    table("Made diagrams", results)
    print(f"\nArrows with both ends right: {percent(ends)} of {len(ends)}.", end=" ")
    print(f"Writing placed in its shape: {percent(insides)} of {len(insides)}.")


def doodles(model, drawings):
    found = [objects_of(model, each.strokes) for each in drawings if each.label in ANIMALS_AND_VEHICLES]
    sure = [[drawn.sure and label_of(drawn) in SHAPES for drawn in objects] for objects in found]
    print(
        f"\nOf {len(found)} animals and vehicles, one sure shape: {percent([s == [True] for s in sure])};",
        end=" ",
    )
    print(f"with a sure shape among their parts: {percent(list(map(any, sure)))}.")


def latency(model, pages):
    """Real flowcharts side by side. Both sizes are timed on the same 500 strokes."""
    strokes = []
    for number, (own, _) in enumerate(pages):
        strokes += [stroke + np.array([number % 6, number // 6]) * 3500 for stroke in own]
    heading("Strokes on the page", "Median, ms", "p99, ms", "Whole page at once, ms")
    options = model.options(mode="diagram")
    for size in 200, 2000:
        seconds, whole = [], []
        for start in range(2000, 2500, 100):
            canvas = model.canvas()
            for stroke in strokes[start - size + 50 : start]:
                canvas.add_stroke(stroke)
            begun = time.thread_time()
            canvas.recognize(options)
            whole.append(time.thread_time() - begun)
            for stroke in strokes[start : start + 100]:
                begun = time.thread_time()
                canvas.add_stroke(stroke)
                canvas.recognize(options)
                seconds.append(time.thread_time() - begun)
        row(size, *(f"{1e3 * value:.2f}" for value in (*np.percentile(seconds, [50, 99]), np.median(whole))))


def main():
    parts = "flowcharts", "shuffled", "shapes", "made", "doodles", "latency"
    parser = arguments(__doc__)
    parser.add_argument(
        "--split", choices=("valid", "test"), default="test", help="valid: a third of shapes/"
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    model, path = Model.load(), given.data / "diagrams" / f"{given.split}.ndjson.gz"
    if "flowcharts" in given.only:
        flowcharts(model, read_flowcharts(path), f"`diagrams/{given.split}`")
    if "shuffled" in given.only:
        flowcharts(model, read_flowcharts(path, shuffled=True), "The same, shuffled")
    if "shapes" in given.only:
        drawings = enumerate(read_drawings([given.data / "shapes"]))
        single_shapes(model, [each for i, each in drawings if (i % 3 == 0) == (given.split == "valid")])
    if "made" in given.only:
        made_diagrams(model, 300)
    if "doodles" in given.only:
        doodles(model, quickdraw(given.data, given.split))
    if "latency" in given.only:
        latency(model, read_flowcharts(path))


if __name__ == "__main__":
    main()
