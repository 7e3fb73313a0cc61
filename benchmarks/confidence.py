"""How far probabilities, `sure` and percentiles can be trusted."""

from collections import defaultdict

import numpy as np

from benchmarks.common import arguments, heading, quickdraw, row
from inkbus.models import Model
from inkbus.models.ink import Drawing
from inkbus.models.recognition.evaluation import evaluate


def short_lists(model: Model, drawings: list[Drawing]) -> None:
    heading("Labels allowed, at random", "Sure of something else", "Sure, when its label is one")
    rng = np.random.default_rng(0)
    for count in 1, 3, 10, 30:
        stranger, member = [], []
        for drawing in drawings:
            others = rng.choice(
                [label for label in model.labels if label != drawing.label], count, replace=False
            )
            for found, labels in (stranger, others), (member, [drawing.label, *others[1:]]):
                found.append(model.recognize(drawing.strokes, model.options(labels=labels)).sure)
        row(count, f"{np.mean(stranger):.1%}", f"{np.mean(member):.1%}")


def fairness(model: Model, drawings: list[Drawing]) -> None:
    targets = defaultdict(list)
    for drawing in drawings:
        target = model.recognize(drawing.strokes, model.options(target=drawing.label)).target
        targets[drawing.label].append((100 * target.probability, target.percentile))
    medians = np.array([np.median(each, axis=0) for each in targets.values()])
    heading("A label's median drawing", "5th percentile of labels", "50th", "95th")
    for title, column in zip(("Probability, %", "Percentile"), medians.T, strict=True):
        row(title, *np.percentile(column, (5, 50, 95)).round().astype(int))


def main() -> None:
    data, model = arguments(__doc__).parse_args().data, Model.load()
    sets = {name: quickdraw(data, name) for name in ("test", "raw")}
    heading("Finished drawings", "Calibration error", "Sure", "Right when sure")
    for name, drawings in sets.items():
        report = evaluate(model, drawings, prior="even")
        row(
            f"`{name}`",
            *(f"{x:.1%}" for x in (report.calibration_error, report.sure, report.right_when_sure)),
        )
    short_lists(model, sets["raw"])
    fairness(model, sets["test"])


if __name__ == "__main__":
    main()
