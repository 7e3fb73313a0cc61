"""What the default model learns from beside Quick, Draw!: TU-Berlin under our labels, and made drawings.

`python -m inkbus.models.training.default_data DATA OUTPUT` writes the files of `PARTS`, and `everyday.json`.
"""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from inkbus.disk import atomic
from inkbus.models.ink import read_drawings
from inkbus.models.training.corpus import spelling
from inkbus.models.training.everyday import everyday_weights
from inkbus.models.training.made import people, scenery, signs
from inkbus.models.training.made.pen import Random, Strokes
from inkbus.models.training.made.writing import Writer

PARTS = {
    "added": "drawings of the labels that Quick, Draw! lacks",
    "added-valid": "held-out drawings of those labels",
    "extra": "drawings in other styles",
    "unknown": "things that get no label",
}
SYNONYMS = {
    "armchair": "chair",
    "beer-mug": "mug",
    "cabinet": "dresser",
    "computer monitor": "computer",
    "flower with stem": "flower",
    "flying bird": "bird",
    "head": "face",
    "ice-cream-cone": "ice cream",
    "person sitting": "person",
    "person walking": "person",
    "pigeon": "bird",
    "potted plant": "house plant",
    "race car": "car",
    "rollerblades": "rollerskates",
    "seagull": "bird",
    "ship": "cruise ship",
    "socks": "sock",
    "standing bird": "bird",
    "suv": "car",
    "teacup": "cup",
    "tennis-racket": "tennis racquet",
    "tire": "wheel",
    "trousers": "pants",
    "tv": "television",
}
"""TU-Berlin's names for what has a label already."""
ADDED = {
    **{name: name for name in ("bell", "bookshelf", "bowl", "comb", "microscope", "present", "pretzel")},
    **{name: name for name in ("pumpkin", "rooster", "santa claus", "satellite", "space shuttle")},
    **{name: name for name in ("tomato", "wheelbarrow")},
    "crane (machine)": "crane",
    "human-skeleton": "skeleton",
    "tablelamp": "table lamp",
}
"""TU-Berlin's things that become labels."""
MADE, MADE_WORDS, MADE_EXTRA = 1000, 4000, 100
"""Drawings of a label: of one that is added, of `writing`, and of one that only gains another style."""
HELD_OUT, HELD_OUT_MADE = 8, 20

Item = tuple[str, str, Strokes]
"""A part, a label and a drawing."""


def tu_berlin(data: Path, labels: set[str]) -> Iterator[Item]:
    by_spelling, seen = {spelling(label): label for label in labels}, Counter[str]()
    for drawing in read_drawings([data / "tuberlin/traced.ndjson.gz"]):
        name = str(drawing.label)
        seen[name] += 1
        if name in ADDED:
            yield "added-valid" if seen[name] <= HELD_OUT else "added", ADDED[name], drawing.strokes
        elif label := SYNONYMS.get(name) or by_spelling.get(spelling(name)):
            yield "extra", label, drawing.strokes
        else:
            yield "unknown", name, drawing.strokes


def _made(data: Path, faces: list[Strokes], rng: Random) -> Iterator[Item]:
    writer = Writer(
        read_drawings([data / "writing/omniglot.ndjson.gz", data / "writing/pendigits.ndjson.gz"])
    )
    makers: dict[str, Callable[[Random], Strokes]] = {
        "person": partial(people.person, faces=faces),
        "writing": writer,
        **{
            sign.__name__: sign
            for sign in (signs.heart, signs.arrow, signs.tick, signs.cross, signs.rectangle)
        },
    }
    for label, make in makers.items():
        for i in range(HELD_OUT_MADE + (MADE_WORDS if make is writer else MADE)):
            yield "added-valid" if i < HELD_OUT_MADE else "added", label, make(rng)
    for thing in scenery.house, scenery.tree, scenery.bird, scenery.sun:
        count = MADE_EXTRA if thing in (scenery.house, scenery.tree) else MADE_EXTRA // 2
        yield from (("extra", thing.__name__, thing(rng)) for _ in range(count))


def _line(label: str, strokes: Strokes) -> bytes:
    points = np.concatenate(strokes)[:, :2]
    scale = 1000 / max(np.ptp(points, axis=0).max(), 1e-9)
    drawing = [np.rint((stroke[:, :2] - points.min(0)) * scale).astype(int).T.tolist() for stroke in strokes]
    return json.dumps({"word": label, "drawing": drawing}, separators=(",", ":")).encode() + b"\n"


def write(data: Path, output: Path) -> None:
    labels, faces = set[str](), []
    for drawing in read_drawings([data / "quickdraw/train.ndjson.gz"]):
        labels.add(str(drawing.label))
        if drawing.label in ("face", "smiley face"):
            faces.append(drawing.strokes)
    lines: dict[str, list[bytes]] = {part: [] for part in PARTS}
    for part, label, strokes in (*tu_berlin(data, labels), *_made(data, faces, np.random.default_rng(0))):
        lines[part].append(_line(label, strokes))
        if part == "added":
            labels.add(label)
    output.mkdir(parents=True, exist_ok=True)
    for part, what in PARTS.items():
        atomic.write(output / f"{part}.ndjson", b"".join(lines[part]))
        print(f"{output / part}.ndjson: {len(lines[part])} {what}")
    pages = read_drawings([data / "scenes/valid.ndjson.gz"])
    weights = everyday_weights(sorted(labels), Counter(each.label for page in pages for each in page.objects))
    atomic.write(output / "everyday.json", json.dumps(weights, indent=0).encode())


if __name__ == "__main__":
    write(*map(Path, sys.argv[1:]))
