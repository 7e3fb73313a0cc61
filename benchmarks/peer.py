"""inkbus beside DoodleNet, in one run: accuracy, speed, and accuracy against the share of ink drawn."""

from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.common import arguments, heading, micros, quickdraw, row
from benchmarks.doodlenet import DoodleNet
from inkbus.models import Model, Options, Recognition
from inkbus.models.ink import Drawing
from inkbus.models.recognition.evaluation import first_share

SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
EVEN = Options(prior="even")
"""The game asked for each label equally often."""
BLOCK = 100
"""Drawings that one recogniser takes before the other's turn: warm caches, and the same noise for both."""


def accuracy(recogniser: Any, drawings: list[Drawing], share: float = 1.0) -> tuple[float, float]:
    hits = []
    for drawing in drawings:
        canvas = recogniser.canvas()
        for stroke in first_share(drawing.strokes, share):
            canvas.add_stroke(stroke)
        result = canvas.recognize(EVEN) if isinstance(recogniser, Model) else canvas.recognize()
        labels = [label for label, _ in (result.labels if isinstance(result, Recognition) else result)]
        hits.append((drawing.label == labels[0], drawing.label in labels[:3]))
    top1, top3 = 100 * np.mean(hits, axis=0)
    return top1, top3


def seconds(recogniser: Any, drawing: Drawing, whole: bool) -> float:
    """From the last stroke, or from all of them, to ranked labels."""
    canvas, known = recogniser.canvas(), 0 if whole else len(drawing.strokes) - 1
    for stroke in drawing.strokes[:known]:
        canvas.add_stroke(stroke)
    if known:
        canvas.recognize()
    start = perf_counter()
    for stroke in drawing.strokes[known:]:
        canvas.add_stroke(stroke)
    canvas.recognize()
    return perf_counter() - start


def compare_speed(recognisers: dict[str, Any], sets: dict[str, list[Drawing]]) -> None:
    heading("Median, µs", *recognisers, "Ratios")
    for whole in False, True:
        for name, drawings in sets.items():
            times: dict[str, list[float]] = {who: [] for who in recognisers}
            for start in range(0, len(drawings), BLOCK):
                for who, recogniser in recognisers.items():
                    times[who] += [seconds(recogniser, d, whole) for d in drawings[start : start + BLOCK]]
            *theirs, ours = (micros(each, 50) for each in times.values())
            ratios = ", ".join(f"{ours / each:.2f}" for each in theirs)
            row(f"{'Whole drawing' if whole else 'Last stroke'}, `{name}`", *theirs, ours, ratios)


def plot(recognisers: dict[str, Any], drawings: list[Drawing], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for (who, recogniser), colour in zip(recognisers.items(), ("tab:gray", "tab:blue"), strict=True):
        top1, top3 = np.transpose([accuracy(recogniser, drawings, share) for share in SHARES])
        axes.plot(np.multiply(SHARES, 100), top1, "o-", color=colour, label=f"{who}, top-1")
        axes.plot(np.multiply(SHARES, 100), top3, ":", color=colour, label=f"{who}, top-3")
    axes.set(xlabel="Share of the ink drawn, %", ylabel="Right, %", ylim=(0, 100))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--plot", type=Path, help="also draw accuracy against the share of ink, in this file")
    given = parser.parse_args()
    folder = given.data / "peers" / "doodlenet"
    recognisers = {
        "DoodleNet": DoodleNet(folder),
        "DoodleNet, no joins": DoodleNet(folder, round_joins=False),
        "inkbus": Model.load(),
    }
    sets = {name: quickdraw(given.data, name) for name in ("test", "raw")}
    heading("Top-1 / top-3, %", *recognisers)
    for title, name, share in (
        ("`test`", "test", 1),
        ("`raw`", "raw", 1),
        ("`test`, half the ink", "test", 0.5),
    ):
        row(title, *("{:.1f} / {:.1f}".format(*accuracy(r, sets[name], share)) for r in recognisers.values()))
    compare_speed(recognisers, sets)
    if given.plot:
        plot({who: recognisers[who] for who in ("DoodleNet", "inkbus")}, sets["test"][::4], given.plot)


if __name__ == "__main__":
    main()
