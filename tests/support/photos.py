"""Model-made photos: one plain shape on a grainy ground."""

import numpy as np
from PIL import Image, ImageDraw

_TURNS = np.linspace(0, 2 * np.pi, 11) - np.pi / 2
SHAPES = {
    "star": (0.5 + np.resize([0.5, 0.2], 11)[:, None] * np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])),
    "triangle": np.array([(0, 1), (0.5, 0), (1, 1), (0, 1)]),
    "bottle": np.array(
        [
            (0.45, 0),
            (0.55, 0),
            (0.55, 0.3),
            (0.68, 0.45),
            (0.68, 1),
            (0.32, 1),
            (0.32, 0.45),
            (0.45, 0.3),
            (0.45, 0),
        ]
    ),
}
SIZE = (400, 300)
CAT = [
    [(20, 60), (15, 0), (55, 30), (95, 30), (135, 0), (130, 60), (135, 95), (110, 125), (75, 135)],
    [(75, 135), (40, 125), (15, 95), (20, 60)],
    *([(52, 60), (53, 68)], [(98, 60), (97, 68)], [(68, 85), (82, 85), (75, 95), (68, 85)]),
    *([(75 + 25 * side, 92), (75 + 90 * side, y)] for side in (-1, 1) for y in (75, 95, 115)),
]
"""A drawing, to look for photos with."""


def placed(shape, left=60, top=50, side=170):
    return SHAPES[shape] * side + (left, top)


def box(shape, **place):
    points = placed(shape, **place)
    return (*points.min(0), *points.max(0))


def photo(shape, seed=0, **place):
    image = Image.new("RGB", SIZE, (150, 190, 215))
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 250, *SIZE), (110, 150, 90))
    pen.polygon(placed(shape, **place).ravel().tolist(), (150, 30, 30))
    grain = np.random.default_rng(seed).normal(0, 5, (*SIZE[::-1], 3))
    return Image.fromarray((np.asarray(image) + grain).clip(0, 255).astype(np.uint8))


def write_photos(folder):
    folder.mkdir(exist_ok=True)
    for shape in SHAPES:
        photo(shape).save(folder / f"{shape}.jpg", quality=90)
    return folder


def near(found, expected, pixels=12):
    return np.abs(np.subtract(found, expected)).max() <= pixels
