"""People, from stick figures to dressed ones. Some get the face of a real drawing."""

# ruff: noqa: RUF005 (a point is added to an array here, not joined to a tuple)

from collections.abc import Sequence

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.training.made.pen import Random, Strokes, arc, fitted, heading, oval, polyline, smoothed

_DOWN = np.pi / 2


def person(rng: Random, faces: Sequence[Strokes]) -> Strokes:
    """The neck is at the origin."""
    head, trunk, leg, arm = rng.uniform((0.07, 0.24, 0.2, 0.15), (0.22, 0.5, 0.45, 0.36))
    hip = trunk * heading(_DOWN + rng.normal(0, 0.08))
    build = rng.choice(["stick", "dress", "body"], p=[0.62, 0.17, 0.21])
    shoulder, waist, strokes = 0.0, 0.0, _head(rng, head, faces)
    if build == "stick":
        strokes.append(polyline(rng, [(0, 0), hip], bow=0.04))
    elif build == "dress":
        shoulder, hem = rng.choice([0.005, rng.uniform(0.03, 0.08)]), rng.uniform(0.13, 0.25)
        waist, leg = hem * 0.4, leg * 0.7
        corners = [(-shoulder, 0), hip - (hem, 0), hip + (hem, 0), (shoulder, 0)]
        strokes.append(polyline(rng, corners, bow=0.05))
    else:
        shoulder = rng.uniform(0.06, 0.15)
        waist = shoulder * 0.55
        corners = [
            (0, 0),
            (-shoulder, 0.02),
            hip - (shoulder, 0),
            hip + (shoulder, 0),
            (shoulder, 0.02),
            (0, 0),
        ]
        round_one = oval(rng, hip / 2, (shoulder, trunk / 2))
        strokes.append(round_one if rng.random() < 0.35 else polyline(rng, corners))
    thick = rng.uniform(0.015, 0.04) if build != "stick" and rng.random() < 0.55 else 0.0
    start, raised = hip * rng.uniform(0.05, 0.45 if build == "stick" else 0.2), rng.uniform(0.4, 2.3)
    loose, ends = rng.choice([0.12, 0.12, 0.6]), rng.random(2) < 0.25
    for side in (-1, 1) if rng.random() < 0.96 else ():
        angle = _DOWN - side * (raised + rng.normal(0, loose))
        strokes += _limb(rng, start + (side * shoulder, 0), angle, arm, thick, loose, ends[0])
    apart = rng.uniform(0.15, 0.7) if build == "stick" else rng.uniform(0, 0.3)
    for side in (-1, 1):
        angle = _DOWN - side * (apart + rng.normal(0, loose / 3))
        strokes += _limb(rng, hip + (side * waist, 0), angle, leg, thick, loose / 2, ends[1])
    return strokes


def _head(rng: Random, size: float, faces: Sequence[Strokes]) -> Strokes:
    wide, centre, look = size * rng.uniform(0.7, 1.1), np.array([0, -size]), rng.random()
    strokes = [oval(rng, centre, (wide, size))]
    if look < 0.2:
        strokes = fitted(faces[int(rng.integers(len(faces)))], -wide, -2 * size, wide, 0)
    elif look < 0.55:
        for side in (-1, 1):
            eye = centre + (side * 0.38 * wide, -0.25 * size)
            strokes.append(oval(rng, eye, size * rng.uniform(0.02, 0.14)))
        strokes.append(arc(centre + (0, 0.2 * size), (0.5 * wide, rng.uniform(0, 0.45) * size), 0.2, 2.9))
    hair = rng.random()
    if hair < 0.17:
        for side in [-1, 1] * int(rng.integers(1, 4)):
            far, low = side * wide * rng.uniform(1.1, 1.7), size * rng.uniform(-0.6, 0.9)
            strokes.append(smoothed(np.array([(0, -2.05 * size), (far * 0.85, -2 * size), (far, low)])))
    elif hair < 0.3:
        for angle in np.linspace(-2.6, -0.55, rng.integers(4, 10)):
            out = heading(angle) * (wide, size)
            strokes.append(polyline(rng, [centre + out, centre + out * rng.uniform(1.2, 1.6)], 0.006))
    return strokes


def _limb(
    rng: Random, root: Doubles, angle: float, length: float, thick: float, loose: float, ends: bool
) -> Strokes:
    """A line, or an outline if it is `thick`; with `ends`, it has a hand or a foot."""
    joint = root + length / 2 * heading(angle)
    end = joint + length * rng.uniform(0.35, 0.65) * heading(angle + rng.normal(0, 1.3 * loose))
    middle, aside = np.array([root, joint, end]), thick * heading(angle + np.pi / 2)
    strokes = [polyline(rng, np.concatenate([middle + aside, (middle - aside)[::-1]]) if thick else middle)]
    if ends:
        toe = end + (np.copysign(rng.uniform(0.03, 0.09), end[0]), 0)
        strokes.append(oval(rng, end, (0.04, 0.028)) if rng.random() < 0.5 else polyline(rng, [end, toe]))
    return strokes
