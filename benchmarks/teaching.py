"""Taught symbols: accuracy and speed beside dollarpy's $P, beside the built-in labels, and at scale.

Every other one of MMG's writers was used for tuning; this reports on the rest. A writer's drawings are
tried on examples from the other writers.
"""

import gzip
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dollarpy
import numpy as np

from benchmarks import common
from benchmarks.common import heading, micros, percent, row
from benchmarks.teaching_weights import Ink, redrawn, tu_berlin
from inkbus.daemon.teaching.examples import TaughtExamples
from inkbus.daemon.teaching.store import Store
from inkbus.models import Model, Options
from inkbus.models.ink import Drawing
from inkbus.models.recognition.model import checked_strokes

Labelled = list[tuple[str, Ink]]
LOPSIDED = ("my arrowhead", "my D", "my N", "my P", "my half_note", "my null")
STYLES = {"my null": "stop sign", "my X": "scissors", "my half_note": "piano", "my arrowhead": "compass"}
"""Symbols that could be somebody's shorthand for a built-in label."""


def gestures(data: Path) -> list[Labelled]:
    """Each reported writer's drawings, under new names."""
    writers: dict[int, Labelled] = defaultdict(list)
    with gzip.open(data / "gestures/mmg.ndjson.gz") as file:
        for line in map(json.loads, file):
            ink = [np.array(stroke[:2], float).T.copy() for stroke in line["drawing"]]
            writers[int(line["writer"])].append((f"my {line['word']}", ink))
    return [writers[number] for number in sorted(writers)[1::2]]


def sample(items: list[Any], count: int, rng: np.random.Generator) -> list[Any]:
    return [items[i] for i in rng.permutation(len(items))[:count]]


def of_each_label(drawings: Labelled, count: int, rng: np.random.Generator) -> Labelled:
    labels = sorted({label for label, _ in drawings})
    return [each for label in labels for each in sample([d for d in drawings if d[0] == label], count, rng)]


def splits(writers: list[Labelled], count: int, rounds: int) -> Iterator[tuple[Labelled, Labelled]]:
    """Examples, and a writer's drawings in a seeded order."""
    rng = np.random.default_rng(count)
    for own in writers * rounds:
        others = [drawing for writer in writers if writer is not own for drawing in writer]
        yield of_each_label(others, count, rng), sample(own, len(own), rng)


def taught(model: Model, examples: Labelled) -> Model:
    pupil = model.teachable()
    for label, ink in examples:
        pupil.teach(label, ink)
    return pupil


def hits(model: Model, tried: Labelled, options: Options | None = None) -> list[bool]:
    return [model.recognize(ink, options).labels[0].label == label for label, ink in tried]


class DollarP(dollarpy.Recognizer):
    """Always names its nearest template, where dollarpy itself gives up on a distant one."""

    def __init__(self, examples: Labelled) -> None:
        # Made anew for each drawing: recognising adds points to the templates, which slows it.
        super().__init__([dollarpy.Template(label, self.points(ink)) for label, ink in examples])
        self.distances: list[tuple[float, str]] = []

    @staticmethod
    def points(ink: Ink) -> list[dollarpy.Point]:
        return [dollarpy.Point(x, y, i) for i, stroke in enumerate(ink) for x, y in stroke.tolist()]

    def _greedy_cloud_match(self, points: Any, template: Any, n: int) -> float:
        self.distances.append((super()._greedy_cloud_match(points, template, n), template.name))
        return self.distances[-1][0]


def beside_dollar_p(model: Model, writers: list[Labelled], rounds: int, size: int) -> None:
    heading("Examples", "inkbus, %", "Sample", "Our errors", "$P's", "inkbus, µs", "$P, µs", "Ratio")
    for count in 1, 3:
        right, ours, theirs, our_times, their_times = [], [], [], [], []
        each = max(1, size // (rounds * len(writers)))
        for examples, tried in splits(writers, count, rounds):
            pupil = taught(model, examples)
            options = pupil.options(labels=pupil.taught)
            found = hits(pupil, tried, options)
            right, ours = right + found, ours + found[:each]
            for _, ink in tried[:each]:
                start = time.thread_time()
                pupil.recognize(ink, options)
                our_times.append(time.thread_time() - start)
            for label, ink in tried[:each]:
                peer, points, start = DollarP(examples), DollarP.points(ink), time.thread_time()
                peer.recognize(points)
                their_times.append(time.thread_time() - start)
                theirs.append(min(peer.distances)[1] == label)
        speeds = micros(our_times, 50), micros(their_times, 50)
        errors = ours.count(False), theirs.count(False)
        row(count, percent(right), len(ours), *errors, *speeds, f"{speeds[1] / speeds[0]:.0f}")


def losses(model: Model, pupils: list[Model], test: Labelled) -> str:
    """Points of top-1 that the built-in labels lose: the mean over the pupils, and the worst."""
    before, *after = (100 * np.mean(hits(each, test)) for each in (model, *pupils))
    return f"{before - np.mean(after):.2f} / {before - min(after):.2f}"


def beside_built_in(model: Model, name: str, lessons: list[tuple[Labelled, Labelled]], test: Any) -> None:
    pupils, answers, mirrors = [], [], []
    for examples, tried in lessons:
        pupil = taught(model, examples)
        pupils.append(pupil)
        options = pupil.options(labels=pupil.taught)
        for label, ink in tried:
            (first, probability), result = pupil.recognize(ink, options).labels[0], pupil.recognize(ink)
            best = result.labels[0].label
            answers.append((first == label, probability, best == label, result.sure and best in pupil.taught))
        mirrors += hits(pupil, [(s, [p * (-1, 1) for p in ink]) for s, ink in tried if s in LOPSIDED])
    alone, probability, right, sure = np.transpose(answers)
    shares = alone, probability, right, sure, right[sure > 0]
    row(name, *map(percent, shares), percent(mirrors) if mirrors else "", losses(model, pupils, test))


def things(labels: dict[str, list[Ink]], count: int) -> Iterator[tuple[Labelled, Labelled]]:
    rng = np.random.default_rng(count)
    for _ in range(5):
        shuffled = [(label, sample(labels[label], 25, rng)) for label in sample(list(labels), 16, rng)]
        yield (
            [(f"my {label}", ink) for label, inks in shuffled for ink in inks[:count]],
            [(f"my {label}", ink) for label, inks in shuffled for ink in inks[5:]],
        )


def same_style(model: Model, things: dict[str, list[Ink]], built_in: Labelled) -> None:
    """A user who teaches things draws the built-in ones in the same careful way."""
    heading(
        f"{len(things)} TU-Berlin things",
        "Beside the built-in labels, %",
        "Built-in labels in that style lose",
    )
    for count in 3, 20, 40:
        pupil = taught(model, [(label, ink) for label, inks in things.items() for ink in inks[:count]])
        tried = [(label, ink) for label, inks in things.items() for ink in inks[40:]]
        row(
            f"{count} examples each", percent(hits(pupil, tried)), losses(model, [pupil], built_in).split()[0]
        )


def corrections(model: Model, writers: list[Labelled], test: Labelled, valid: list[Drawing]) -> None:
    rng = np.random.default_rng(0)
    own = [[(STYLES[label], ink) for label, ink in writer if label in STYLES] for writer in writers]
    styles = []
    for drawings in own:
        examples = of_each_label(drawings, 1, rng)
        styles.append((examples, [d for d in drawings if all(d is not each for each in examples)]))
    missed = [(str(d.label), d.strokes) for d in sample(valid, 1000, rng)]
    missed = [each for each, hit in zip(missed, hits(model, missed), strict=True) if not hit][:50]
    again = [(label, redrawn(ink, rng)) for label, ink in missed for _ in range(10)]
    heading("Corrected by one example each", "Before, %", "After, %", "`test` loses, mean / worst")
    for name, lessons in ("4 own shorthands", styles), ("50 mistakes, bent", [(missed, again)]):
        pupils = [taught(model, examples) for examples, _ in lessons]
        before = [hit for _, tried in lessons for hit in hits(model, tried)]
        after = [hit for pupil, (_, tried) in zip(pupils, lessons, strict=True) for hit in hits(pupil, tried)]
        row(name, percent(before), percent(after), losses(model, pupils[:3], test))


def at_scale(model: Model, test: list[Drawing], valid: list[Drawing]) -> None:
    """The examples are `valid`'s drawings, distorted, ten to a label."""
    heading("Examples", "Whole drawing p50, µs", "p99, µs", "Loading at start, ms")
    rng, pupil = np.random.default_rng(0), model.teachable()
    with tempfile.TemporaryDirectory() as folder:
        store, held = Store(Path(folder)), 0
        store._db.execute("PRAGMA synchronous = OFF")  # Filling it is not what is measured.
        for count in 0, 48, 1_000, 10_000:
            for number in range(held, count):
                ink = checked_strokes(redrawn(valid[number // 10].strokes, rng))
                example, label, traits = pupil.teacher.prepare(f"label {number // 10}", ink)
                store.add(example, label, ink, pupil.teacher.reader.version, traits.tobytes())
            held, start = count, time.perf_counter()
            teaching = TaughtExamples(model, Path(folder))
            loading, times = time.perf_counter() - start, []
            for drawing in test[::7]:
                start = time.perf_counter()
                teaching.model.recognize(drawing.strokes)
                times.append(time.perf_counter() - start)
            row(count, micros(times, 50), micros(times, 99), round(1000 * loading))
            teaching.close()
        store.close()


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("part", choices=["peer", "beside", "scale"])
    parser.add_argument("--sample", type=int, default=320, help="drawings that $P gets, for each row")
    parser.add_argument("--rounds", type=int, default=2, help="sets of examples for each writer")
    given, model = parser.parse_args(), Model.load()
    model.teachable().warm_up()
    if given.part == "peer":
        beside_dollar_p(model, gestures(given.data), given.rounds, given.sample)
        return
    test, valid = (common.quickdraw(given.data, name) for name in ("test", "valid"))
    if given.part == "scale":
        at_scale(model, test, valid)
        return
    test = [(str(drawing.label), drawing.strokes) for drawing in test[::5]]
    writers, (objects, alike) = gestures(given.data), tu_berlin(given.data, model, 1)
    shares = "Alone", "Its probability", "Beside", "Sure of a taught label", "Right then", "Mirrors taken"
    heading("16 taught, %", *shares, "`test` loses, mean / worst")
    for count in 1, 3:
        beside_built_in(model, f"MMG, {count} each", list(splits(writers, count, 1)), test)
    for count in 1, 3:
        beside_built_in(model, f"TU-Berlin, {count} each", list(things(objects, count)), test)
    corrections(model, writers, test, valid)
    same_style(model, objects, alike[::3])


if __name__ == "__main__":
    main()
