"""Model-made pictures of a drawing on paper, with the faults of photos, scans and paint programs.

Each takes strokes within 256 x 256 and a random generator, and gives a picture with the drawing at `CORNER`.
"""

import io

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from tests.support.ink import painted

SIDE, CORNER = 400, 72
_Y, _X = np.mgrid[0 : 1 : SIDE * 1j, 0 : 1 : SIDE * 1j]
_PENS = "black", "#223", "#555", "#1a2a99"
_RULES = "#6eaff0", "#a9c7e8", "#aaa", "#8fbf9a"


def clean(strokes, rng):
    moved = [stroke[:, :2] + CORNER for stroke in strokes]
    return painted(moved, rng.uniform(2, 4), str(rng.choice(_PENS)), side=SIDE).convert("RGB")


def lit(picture, light):
    return Image.fromarray((np.asarray(picture) * light[..., None]).round().astype(np.uint8))


def shade(rng):
    """A soft or a hard shadow over a corner or a side, and a vignette."""
    turn = rng.uniform(0, 2 * np.pi)
    across = (_X - 0.5) * np.cos(turn) + (_Y - 0.5) * np.sin(turn) - rng.uniform(0.1, 0.4)
    shadow = rng.uniform(0.3, 0.55) * (1 + np.tanh(across / rng.choice([0.01, 0.05, 0.15]))) / 2
    return (1 - shadow) * (1 - rng.choice([0, 0.5]) * ((_X - 0.5) ** 2 + (_Y - 0.5) ** 2))


def shadow(strokes, rng):
    return lit(clean(strokes, rng), shade(rng))


def printed(rng, kind=None, turn=0.0):
    """Lined with a margin, squared or dotted."""
    kind, colour = kind or rng.choice(["lined", "squared", "dotted"]), str(rng.choice(_RULES))
    page = Image.new("RGB", (4 * SIDE, 4 * SIDE), "white")
    pen, places = ImageDraw.Draw(page), np.arange(rng.uniform(0, 30), 4 * SIDE, rng.uniform(28, 60))
    for place in places:
        if kind == "dotted":
            for other in places:
                pen.circle((place, other), 2.5, colour)
        else:
            pen.line((0, place, 4 * SIDE, place), colour, 3)
        if kind == "squared":
            pen.line((place, 0, place, 4 * SIDE), colour, 3)
    if kind == "lined":
        pen.line((SIDE + 90, 0, SIDE + 90, 4 * SIDE), "#f07a8a", 3)
    return page.reduce(2).rotate(turn, Image.Resampling.BILINEAR).crop([n * SIDE // 2 for n in (1, 1, 3, 3)])


def ruling(strokes, rng):
    return ImageChops.multiply(clean(strokes, rng), printed(rng, turn=rng.choice([0, rng.uniform(-6, 6)])))


def pinholes(strokes, rng):
    """Pillow's wide lines have no joints, so a pen's close points leave holes and nicks."""
    page = Image.new("RGB", (SIDE, SIDE), "white")
    width = int(rng.integers(4, 10))
    for stroke in strokes:
        along = np.append(0, np.hypot(*np.diff(stroke[:, :2], axis=0).T).cumsum())
        steps = np.linspace(0, along[-1], 2 + int(along[-1] / rng.uniform(2, 5)))
        points = np.column_stack([np.interp(steps, along, column) for column in stroke[:, :2].T])
        ImageDraw.Draw(page).line((points + CORNER).round().ravel().tolist(), "black", width)
    return page


def compressed(picture, quality):
    picture.save(file := io.BytesIO(), "jpeg", quality=quality)
    return Image.open(file)


def jpeg(strokes, rng):
    return compressed(clean(strokes, rng), int(rng.integers(15, 50)))


def edged(picture, rng):
    """With a scanner's dark edge along some sides, slightly askew."""
    light = np.ones((SIDE, SIDE))
    for side in rng.permutation(4)[: rng.integers(1, 5)]:
        np.rot90(light, side)[rng.uniform(0.015, 0.06) + rng.uniform(-0.01, 0.01) * _X > _Y] = 0.12
    return lit(picture, light)


def scan(strokes, rng):
    return edged(clean(strokes, rng), rng)


def photo(strokes, rng):
    """Ruling, a shadow, blur, noise and JPEG together."""
    page = lit(ruling(strokes, rng), 0.9 * shade(rng)).filter(ImageFilter.GaussianBlur(0.6))
    noisy = np.asarray(page) + rng.normal(0, 3, (SIDE, SIDE, 1))
    return compressed(Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), 70)


FAULTS = {each.__name__: each for each in (clean, shadow, ruling, pinholes, jpeg, scan, photo)}


def as_png(picture):
    picture.save(file := io.BytesIO(), "png", compress_level=1)
    return file.getvalue()
