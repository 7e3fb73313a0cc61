"""Where a recognition's time goes, and how it grows with the ink."""

from collections import defaultdict
from time import perf_counter

import numpy as np

from benchmarks.common import arguments, heading, micros, quickdraw, row
from inkbus.models import STAGES, Model
from inkbus.models.ink import Drawing
from inkbus.models.recognition.jobs import run


def profile(model: Model, drawings: list[Drawing]) -> None:
    seconds = defaultdict(list)
    for drawing in drawings:
        canvas = model.canvas()
        for stroke in drawing.strokes:
            canvas.add_stroke(stroke)
        run([job := canvas.prepare()])
        for stage, taken in job.work.seconds.items():
            seconds[stage].append(taken)
    heading("Whole drawing", *STAGES)
    row("Median, µs", *(micros(seconds[stage], 50) for stage in STAGES))
    ranking = model.recogniser.ranking
    pairs = ranking.shortlist * ranking.prototypes.per_class
    print(
        f"\nMatching: {micros(seconds['matching'], 50) / pairs:.2f} µs a pair of graphs, over {pairs} pairs"
    )


def growth(model: Model, drawings: list[Drawing]) -> None:
    """The same strokes, on a blank canvas and on one that nine other drawings have filled."""
    heading("Ink", "Incremental p50 / p99, µs", "Rebuild p50 / p99, µs", "Strokes that rebuild")
    for times in 1, 10:
        seconds: dict[bool, list[float]] = {False: [], True: []}
        for i, drawing in enumerate(drawings):
            canvas = model.canvas()
            # The filling lies within the first stroke's box, so that the frame moves as it would have.
            first = drawing.strokes[0][:, :2]
            for other in range(1, times):
                strokes = drawings[i - other].strokes
                ink = np.concatenate(strokes)[:, :2]
                for stroke in strokes:
                    unit = (stroke[:, :2] - ink.min(0)) / np.maximum(np.ptp(ink, axis=0), 1)
                    canvas.add_stroke(first.min(0) + unit * np.ptp(first, axis=0))
            for stroke in drawing.strokes:
                start = perf_counter()
                canvas.add_stroke(stroke)
                run([job := canvas.prepare()])
                taken = perf_counter() - start
                if not job.work.cached:
                    seconds[job.work.rebuilt].append(taken)
        cells = [f"{micros(each, 50)} / {micros(each, 99)}" for each in seconds.values()]
        row(f"{times}x", *cells, f"{len(seconds[True]) / sum(map(len, seconds.values())):.0%}")


def main() -> None:
    data, model = arguments(__doc__).parse_args().data, Model.load()
    model.warm_up()
    profile(model, quickdraw(data, "test")[::3])
    growth(model, quickdraw(data, "raw"))


if __name__ == "__main__":
    main()
