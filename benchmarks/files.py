"""Files: what tracing a picture costs in accuracy."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, heading, quickdraw, row
from inkbus.models import Model
from inkbus.models.arrays import Doubles
from inkbus.models.ink import Drawing, read_drawings
from tests.support.ink import painted

PENS = 0.5, 2, 4, 8
"""Widths, in hundredths of the drawing's size."""


def top(model: Model, strokes: list[Doubles]) -> str:
    return model.recognize(strokes).labels[0].label


def tracing(model: Model, drawings: list[Drawing], file: Path) -> None:
    own = [top(model, drawing.strokes) for drawing in drawings]
    truth = np.array([drawing.label for drawing in drawings])
    heading(f"{len(drawings)} drawings", "Top-1", "Same top label as the strokes")
    row("Strokes", f"{np.mean(truth == own):.1%}", "")
    for pen in PENS:
        found = []
        for drawing in drawings:
            painted([stroke[:, :2] + 32 for stroke in drawing.strokes], 2.55 * pen, side=320).save(file)
            found.append(top(model, next(read_drawings([file])).strokes))
        row(f"PNG, pen {pen}% wide", *(f"{np.mean(np.array(found) == other):.1%}" for other in (truth, own)))


def twins(model: Model, folder: Path) -> None:
    svgs = sorted((folder / "svg").rglob("*.svg"))
    pngs = [folder / "png" / svg.parent.name / f"{svg.stem}.png" for svg in svgs]
    pairs = zip(read_drawings(svgs), read_drawings(pngs), strict=True)
    same = sum(top(model, svg.strokes) == top(model, png.strokes) for svg, png in pairs)
    print(f"\n{same} of {len(svgs)} TU-Berlin SVGs get the top label of their PNG twins")


def main() -> None:
    data, model = arguments(__doc__).parse_args().data, Model.load()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tracing(model, quickdraw(data, "test")[::40], folder / "a.png")
        twins(model, data / "tuberlin")


if __name__ == "__main__":
    main()
