"""Model-made drawings, and the public ones where they are at hand."""

import json
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from inkbus.cli.samples import SAMPLES
from inkbus.models.features.live import LiveField
from inkbus.models.ink import read_drawings

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public drawings are not in ../shared/data")

HOUSE, SUN, SMILEY = SAMPLES["house"], SAMPLES["sun"], SAMPLES["smiley face"]
_ARROW = [[(0, 50), (200, 50)], [(150, 0), (200, 50), (150, 100)]]
MIRRORED = {"right": _ARROW, "left": [[(-x, y) for x, y in stroke] for stroke in _ARROW]}


@cache
def public(name, step):
    """Every `step`th drawing of a Quick, Draw! set."""
    return list(islice(read_drawings([DATA / "quickdraw" / f"{name}.ndjson.gz"]), 0, None, step))


def random_stroke(rng, most=30):
    """From a dot to a line across the page, often in whole pixels as pens give them."""
    steps = rng.normal(0, rng.choice([0.0, 0.7, 4, 25]), (rng.integers(1, most), 2))
    points = rng.uniform(0, 300, 2) + steps.cumsum(0)
    return points.round() if rng.random() < 0.5 else points


def random_drawing(rng):
    return [random_stroke(rng) for _ in range(rng.integers(1, 8))]


def shaky(strokes, rng):
    scale = rng.uniform(0.8, 1.2, 2)
    return [np.array(stroke) * scale + rng.normal(0, 2.5, (len(stroke), 2)) for stroke in strokes]


def line(label, strokes, **more):
    """A line of Quick, Draw! ndjson."""
    return json.dumps({"word": label, **more, "drawing": [np.array(s).T.tolist() for s in strokes]}) + "\n"


def write_set(path, shapes, each, seed=0):
    rng = np.random.default_rng(seed)
    path.write_text("".join(line(label, shaky(shapes[label], rng)) for _ in range(each) for label in shapes))
    return path


def field_on(canvas):
    return LiveField().follow(dict(canvas.strokes), ())


def guesses(result):
    """Comparable between the library, the client and the wire."""
    if isinstance(result, dict):
        return [(guess["label"], guess["probability"]) for guess in result["labels"]]
    return [(guess.label, guess.probability) for guess in result.labels]


def objects_of(result):
    """Comparable between the library and the clients."""
    return [
        (each.id, list(each.strokes), tuple(each.box), each.sure, guesses(each)) for each in result.objects
    ]
