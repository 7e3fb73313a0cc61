"""Files: what reading a picture costs in accuracy, and how long each reader takes."""

import csv
import io
import json
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.common import arguments, heading, quickdraw, row
from inkbus.models import Model
from inkbus.models.arrays import Doubles
from inkbus.models.ink import Drawing, read_bytes, read_drawings
from tests.support import paper
from tests.support.ink import painted

PENS = 0.5, 4, 8
"""Widths, in hundredths of the drawing's size."""

Painter = Callable[[list[Doubles], np.random.Generator], Image.Image]


def top(model: Model, strokes: list[Doubles]) -> str | None:
    return next((guess.label for guess in model.recognize(strokes).labels), None)


def with_pen(share: float, strokes: list[Doubles], _: np.random.Generator) -> Image.Image:
    return painted([stroke[:, :2] + 32 for stroke in strokes], 2.55 * share, side=320)


def tracing(model: Model, drawings: list[Drawing], painters: dict[str, Painter]) -> None:
    own = [top(model, drawing.strokes) for drawing in drawings]
    truth = np.array([drawing.label for drawing in drawings])
    heading(f"{len(drawings)} drawings", "Top-1", "Same top label as the strokes", "CPU ms a picture")
    row("Strokes", f"{np.mean(truth == own):.1%}", "", "")
    for name, painter in painters.items():
        files = [paper.as_png(painter(d.strokes, np.random.default_rng(i))) for i, d in enumerate(drawings)]
        start = time.process_time()
        traced = [next(read_bytes(file)).strokes for file in files]
        each = (time.process_time() - start) / len(files)
        found = np.array([top(model, strokes) for strokes in traced])
        row(name, *(f"{np.mean(found == other):.1%}" for other in (truth, own)), round(1e3 * each))


def twins(model: Model, folder: Path) -> None:
    svgs = sorted((folder / "svg").rglob("*.svg"))
    pngs = [folder / "png" / svg.parent.name / f"{svg.stem}.png" for svg in svgs]
    pairs = zip(read_drawings(svgs), read_drawings(pngs), strict=True)
    same = sum(top(model, svg.strokes) == top(model, png.strokes) for svg, png in pairs)
    print(f"\n{same} of {len(svgs)} TU-Berlin SVGs get the top label of their PNG twins")


def saved(drawings: list[Drawing]) -> dict[str, list[bytes]]:
    """The files that hold these drawings, in each format. The slower formats hold fewer."""
    columns = [[stroke[:, :2].T.astype(int).tolist() for stroke in d.strokes] for d in drawings]
    records = [{"word": d.label, "drawing": each} for d, each in zip(drawings, columns, strict=True)]
    csv.writer(table := io.StringIO()).writerows([["drawing"], *([json.dumps(each)] for each in columns)])
    packed = b"".join(
        struct.pack("<Q2sbIH", 1, b"NZ", 1, 0, len(each))
        + b"".join(struct.pack("<H", len(x)) + bytes(x + y) for x, y in each)
        for each in columns
    )
    few, rng = [d.strokes for d in drawings[:20]], np.random.default_rng(0)
    bitmaps = [ImageOps.invert(with_pen(6, each, rng).convert("L")).resize((28, 28)) for each in few]
    np.save(array := io.BytesIO(), np.reshape(bitmaps, (-1, 784)))

    def marked_up(page: str, stroke: str, between: str = " ") -> list[bytes]:
        lines = (
            [between.join(f"{x} {y}" for x, y in zip(*s, strict=True)) for s in each]
            for each in columns[:200]
        )
        return [page.format("".join(map(stroke.format, each))).encode() for each in lines]

    def scene(strokes: list[Doubles]) -> bytes:
        elements = [{"type": "freedraw", "points": stroke.tolist()} for stroke in strokes]
        return json.dumps({"type": "excalidraw", "elements": elements}).encode()

    def photo(kind: str, **options: object) -> list[bytes]:
        paper.photo(few[0], rng).resize((4000, 3000)).save(file := io.BytesIO(), kind, **options)
        return [file.getvalue()] * 2

    svg, eraser = (
        '<svg fill="none" stroke="red">{}%s</svg>',
        '<path d="M0 0L99 99" stroke="#fff" stroke-width="9"/>',
    )
    return {
        "ndjson": ["\n".join(map(json.dumps, records)).encode()],
        "Indented JSON": [json.dumps(records, indent=1).encode()],
        "CSV": [table.getvalue().encode()],
        "Quick, Draw! binary": [packed],
        "Quick, Draw! bitmaps": [array.getvalue()],
        "Excalidraw": [scene(d.strokes) for d in drawings[:200]],
        "InkML": marked_up("<ink>{}</ink>", "<trace>{}</trace>", ", "),
        "Xournal++": marked_up("<xournal><page>{}</page></xournal>", "<stroke>{}</stroke>"),
        "SVG": marked_up(svg % "", '<path d="M{}"/>'),
        "SVG with an eraser": marked_up(svg % eraser, '<path d="M{}"/>')[:20],
        "PNG, 400 pixels": [paper.as_png(paper.clean(each, rng)) for each in few],
        "JPEG, 12 megapixels, ruled": photo("jpeg"),
        "HEIC, 12 megapixels, ruled": photo("heif", enc_params={"preset": "ultrafast"}),
    }


def timing(drawings: list[Drawing]) -> None:
    heading("Format", "CPU ms a drawing", "CPU ms to the first, with imports")
    program = (
        "import sys, time; from inkbus.models.ink import read_drawings;"
        "next(read_drawings('-')); print(round(1e3 * time.process_time()))"
    )
    for name, files in saved(drawings).items():
        next(read_bytes(files[0]))
        start = time.process_time()
        count = sum(1 for file in files for _ in read_bytes(file))
        each = (time.process_time() - start) / count
        row(
            name,
            f"{1e3 * each:.3g}",
            int(subprocess.check_output([sys.executable, "-c", program], input=files[0])),
        )


def main() -> None:
    painters: dict[str, Painter] = paper.FAULTS | {f"pen{pen}": partial(with_pen, pen) for pen in PENS}
    parser = arguments(__doc__)
    parser.add_argument("--set", default="test", choices=["test", "valid"])
    parser.add_argument("--drawings", type=int, default=300, help="how many to paint")
    parser.add_argument("--only", nargs="+", choices=[*painters, "twins", "timing"], help="these parts alone")
    given = parser.parse_args()
    drawings, parts = quickdraw(given.data, given.set), given.only or [*painters, "twins", "timing"]
    if chosen := {name: painter for name, painter in painters.items() if name in parts}:
        tracing(Model.load(), drawings[:: len(drawings) // given.drawings][: given.drawings], chosen)
    if "twins" in parts:
        twins(Model.load(), given.data / "tuberlin")
    if "timing" in parts:
        timing(drawings[::5])


if __name__ == "__main__":
    main()
