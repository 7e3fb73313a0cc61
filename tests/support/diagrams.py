"""A small flowchart made by program, and its parts."""

import numpy as np

from inkbus.models.shapes.training.hand import Hand, as_points
from inkbus.models.shapes.training.writing import Script


def box(left, top, right, bottom):
    return [[(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]]


def ring(x, y, across, down):
    return [[(x + across * np.cos(a), y + down * np.sin(a)) for a in np.linspace(0, 2 * np.pi, 40)]]


def arrow(*points):
    tip, before = complex(*points[-1]), complex(*points[-2])
    back = 22 * (before - tip) / abs(before - tip)
    return [list(points), [(z.real, z.imag) for z in (tip + back * (1 + 0.5j), tip, tip + back * (1 - 0.5j))]]


def word(x, y):
    strokes = Script(Hand(np.random.default_rng(5)), {}).block(5, 1)
    return [as_points(stroke * 30 + complex(x, y)).tolist() for stroke in strokes]


FLOWCHART = [
    *box(0, 0, 200, 100),
    *word(100, 50),
    *arrow((204, 50), (314, 50)),
    [(400, -10), (480, 50), (400, 110)],
    [(400, -10), (320, 50), (400, 110)],
    *arrow((484, 50), (594, 50)),
    *ring(680, 50, 80, 45),
    *arrow((400, 114), (400, 250), (222, 250)),
    [(30, 210), (230, 210), (200, 290), (0, 290), (30, 210)],
]


def objects_of(model, strokes, **options):
    return model.recognize(strokes, model.options(mode="diagram", **options)).objects


def label_of(drawn):
    return drawn.labels[0].label
