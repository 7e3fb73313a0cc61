"""Why two sketches match: which node found which partner, and a picture of that."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from inkbus.models.arrays import Doubles, Floats, Indices
from inkbus.models.features import field as fields
from inkbus.models.features.graph import Graphs, StarGraph
from inkbus.models.matching.bank import pack
from inkbus.models.matching.ensemble import SIMILARITY, pair_table
from inkbus.models.papers.li2013 import image
from inkbus.models.papers.li2013.two_step import Exemplars
from inkbus.models.papers.li2013.vote import Vote
from inkbus.models.recognition.recogniser import Recogniser

MATCHED = 0.2
"""The similarity from which a node and its best partner count as matched."""
PANEL = 560
"""Pixels across one sketch's half of the picture."""
_OVERSAMPLING = 3
_MARGIN = 12
"""In pixels of the 256."""


class Sketch(NamedTuple):
    """In a square of 256 pixels, in its own proportions."""

    strokes: list[Doubles]
    nodes: Doubles


class Explanation(NamedTuple):
    first: Sketch
    second: Sketch
    partners: Indices
    """For each node of the first sketch, its partner in the second, or -1."""
    similarities: Floats
    """Of each to its best partner, by appearance and place: 1 for equal nodes."""


def explain(recogniser: Recogniser, first: list[Doubles], second: list[Doubles]) -> Explanation:
    """By the recogniser's own descriptor and matcher."""
    (query, ours), (target, theirs) = (_read(recogniser, strokes) for strokes in (first, second))
    if not (len(query.places) and len(target.places)):
        partners, similarities = np.full(len(query.places), -1), np.zeros(len(query.places), np.float32)
    elif isinstance(vote := recogniser.ranking, Vote):
        _, partners, halves = Exemplars.of([target]).match(query, np.array([0]), vote.ballot.tolerances)
        similarities = 2 * halves
    else:
        [table] = pair_table(query, pack(Graphs.of([target], *target.descriptors.shape)))
        partners, similarities = table.argmax(1), SIMILARITY[table.max(1)]
    return Explanation(ours, theirs, np.where(similarities >= MATCHED, partners, -1), similarities)


def _read(recogniser: Recogniser, strokes: list[Doubles]) -> tuple[StarGraph, Sketch]:
    points, starts = fields.flattened(strokes)
    graph = recogniser.vectoriser.descriptor(recogniser.view(fields.drawn(strokes), strokes))
    placed, per_cell = image.placed(points, starts)
    nodes = graph.places.astype(np.float64)
    if recogniser.image_of is None:
        nodes = (nodes - 127.5) * (fields.SIZE / 256) * per_cell + image.MIDDLE
    return graph, Sketch(np.split(placed, starts[1:-1]), nodes)


def picture(found: Explanation) -> Image.Image:
    """The sketches side by side. Partners share a colour, and the more alike they are, the larger."""
    best = np.zeros(len(found.second.nodes) + 1)
    np.maximum.at(best, found.partners, found.similarities)
    own = np.where(best[:-1] > 0, np.arange(len(best) - 1), -1)
    panels = (
        _panel(found.first, found.second, found.partners, found.similarities.tolist()),
        _panel(found.second, found.second, own, best[:-1].tolist()),
    )
    return Image.fromarray(np.hstack([np.asarray(panel) for panel in panels]))


def colour_at(x: float, y: float) -> tuple[int, ...]:
    """The hue goes round the star's centre, and the colour darkens toward it."""
    dx, dy = x - image.MIDDLE, y - image.MIDDLE
    hue, lightness = math.degrees(math.atan2(dy, dx)) % 360, 22 + min(36, 0.32 * math.hypot(dx, dy))
    return ImageColor.getrgb(f"hsl({hue:.0f},90%,{lightness:.0f}%)")


def _panel(sketch: Sketch, colours: Sketch, partners: Indices, strengths: list[float]) -> Image.Image:
    side = PANEL * _OVERSAMPLING
    page, zoom = Image.new("RGB", (side, side), "white"), side / (image.SIZE + 2 * _MARGIN)
    pen = ImageDraw.Draw(page)
    for stroke in sketch.strokes:
        path = (stroke + _MARGIN) * zoom
        pen.line(path.ravel().tolist(), "dimgray", round(zoom))
        pen.circle(path[0].tolist(), zoom * 0.7, "dimgray")
    largest = zoom * min(9, 65 / math.sqrt(1 + len(sketch.nodes)))
    for node, partner, strength in zip((sketch.nodes + _MARGIN) * zoom, partners, strengths, strict=True):
        if partner < 0:
            pen.circle(node.tolist(), 0.35 * largest, "white", "darkgray", round(zoom / 2))
        else:
            pen.circle(node.tolist(), largest * math.sqrt(strength), colour_at(*colours.nodes[partner]))
    return page.reduce(_OVERSAMPLING)
