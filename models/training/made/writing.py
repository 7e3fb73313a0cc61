"""Words and formulas, strung together from real letters and digits, and from capitals made here."""

# ruff: noqa: RUF005 (a point is added to an array here, not joined to a tuple)

import string
from collections.abc import Iterable

import numpy as np

from inkbus.models.ink import Drawing
from inkbus.models.training.made.pen import Random, Strokes, fitted, polyline, smoothed

_PLOTTED = (
    "A 042048 1333|B 040030410232430404|C 40100103143444|D 0004344341300000|E 40000444 0232|F 400004 0232|"
    "G 40100103144442 2242|H 0004 4044 0242|I 2024|J 303314 1403|K 0004 400244|L 000444|M 0400224044|"
    "N 04004440|O 200103244341 4120|P 040030413202|R 04003041320244|S 401001334404|T 0040 2024|"
    "U 000314344340|V 002440|W 0014213440|X 0044 4004|Y 002240 2224|Z 00400444|"
    "= 0141 0343|+ 0242 2024|- 0242|< 400244|> 004204|( 30111334|) 10313314|[ 30101434|] 10303414|/ 4004"
)
"""Each sign's strokes, as x and y on a grid from 0 to 4."""
_SIGNS = {
    sign[0]: [np.array(list(stroke), float).reshape(-1, 2) / 4 for stroke in sign[2:].split()]
    for sign in _PLOTTED.split("|")
}
_CAPITALS = [sign for sign in _SIGNS if sign.isalpha()]
_OPERATORS = [sign for sign in _SIGNS if not sign.isalpha()]
_ROUND = "BCDGJOPSU()"
_LETTERS = string.ascii_lowercase + "aaeeeiilnnoorrsstt"
_TALL, _HANGING = "bdfhklt", "fgjpqy"


class Writer:
    def __init__(self, characters: Iterable[Drawing]) -> None:
        """`characters` are labelled with a small letter, a digit, or an alphabet's name and a number."""
        self._samples: dict[str, list[Strokes]] = {}
        for each in characters:
            strokes = [stroke[:, :2] for stroke in each.strokes]
            self._samples.setdefault(str(each.label).split("-")[0], []).append(strokes)
        self._alphabets = sorted(name for name in self._samples if len(name) > 1)

    def __call__(self, rng: Random) -> Strokes:
        """A line or a few, in one hand. Small letters are 1 high."""
        kind = rng.choice(["words", "capitals", "formula", "foreign"], p=[0.5, 0.17, 0.21, 0.12])
        slant, tall, gap = rng.normal(0.1, 0.17), rng.uniform(1.4, 2.8), rng.uniform(0.1, 0.55)
        joins = rng.choice([0, 0.6, 0.95]) if kind == "words" else 0.0
        strokes: Strokes = []
        for line in range(rng.choice([1, 1, 1, 1, 1, 1, 2, 2, 3])):
            x, base, joinable = rng.normal(0, 0.7), line * (tall + rng.uniform(0.9, 2)), False
            for sign in self._text(rng, kind):
                if sign == " ":
                    x, joinable = x + rng.uniform(0.5, 1.5), False
                    continue
                base += rng.normal(0, 0.08)
                glyph = [stroke + (x, base) for stroke in self._glyph(rng, sign, tall)]
                x = max(stroke[:, 0].max() for stroke in glyph) + gap * rng.uniform(0.5, 1.5)
                glyph = [stroke - np.outer(stroke[:, 1] - base, (slant, 0)) for stroke in glyph]
                if joinable and rng.random() < joins:
                    glyph[0] = np.concatenate([strokes.pop(), glyph[0]])
                strokes += glyph
                joinable = len(glyph) == 1
        return strokes

    def _text(self, rng: Random, kind: str) -> list[str]:
        if kind == "formula":
            pools = [list(string.digits), list(_LETTERS), _OPERATORS, _CAPITALS, [" "]]
            chosen = rng.choice(5, rng.integers(2, 11), p=[0.33, 0.17, 0.3, 0.08, 0.12])
            return [str(rng.choice(pools[pool])) for pool in (0, *chosen)]
        pool = {"words": list(_LETTERS), "capitals": _CAPITALS}.get(kind) or [rng.choice(self._alphabets)]
        text = [str(rng.choice(_CAPITALS))] if kind == "words" and rng.random() < 0.4 else []
        for word in range(rng.choice([1, 1, 1, 2, 2, 3])):
            text += [*map(str, rng.choice(pool, rng.integers(1 if word else 3, 8))), " "]
        return text

    def _glyph(self, rng: Random, sign: str, tall: float) -> Strokes:
        """From x = 0, standing on y = 0."""
        grow = rng.uniform(0.85, 1.15)
        if sign in _SIGNS:
            high = grow * (1.1 if sign in "=+-<>" else tall)
            rounded = 2 * (sign in _ROUND)
            lines = [
                polyline(rng, smoothed(stroke, rounded), 0.035 / (1 + rounded)) for stroke in _SIGNS[sign]
            ]
            return [(line - (0, 1)) * (grow * min(high, 0.65 * tall), high) for line in lines]
        strokes = self._samples[sign][rng.integers(len(self._samples[sign]))]
        small = sign in string.ascii_lowercase and sign not in _TALL
        top, bottom = -grow * (1.5 if sign in "ij" else 1 if small else tall), (tall - 1) * (sign in _HANGING)
        wide, high = np.ptp(np.concatenate(strokes), axis=0) + 1e-9
        return fitted(
            strokes, 0, top, min(wide / high * (bottom - top), 0.9 * tall) * rng.uniform(0.7, 1.1), bottom
        )
