"""Lines of writing, from a font of strokes and from people's letters where those are given."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from inkbus.models.shapes.geometry import Path, bounds
from inkbus.models.shapes.training.hand import Hand, spline, turned

Glyphs = Mapping[str, Sequence[list[Path]]]
"""Examples of each character. Those under `FOREIGN` are of other scripts."""
FOREIGN = "\N{REPLACEMENT CHARACTER}"

# A point is two digits, x and y: capitals run from y = 0 to 7, and small letters from 3.
# A comma lifts the pen, a tilde rounds the stroke, and a slash begins another form.
_FONT = r"""
A 07 20 47,14 44/20 07,20 47,04 44;B 00 07,~00 50 43 13 13 64 57 07;C ~41 20 02 06 27 46;D 00 07,~00 51 56 07
E 00 07 47,00 40,03 33/00 07,00 40,03 33,07 47/40 00 07 47,03 33;F 00 07,00 40,03 33/40 00 07,03 33
G ~41 20 02 07 47 44,24 54;H 00 07,40 47,03 43;I 00 07/20 27,00 40,07 47;J ~30 36 27 06,10 50;K 00 07,40 04 47
L 00 07 47;M 07 00 34 60 67/00 07,00 34 60 67;N 07 00 47 40/00 07,00 47 40;O ~30 00 07 57 50 20
P 00 07,~00 50 54 04/~07 00 00 50 54 04;Q ~30 00 07 57 50 20,35 58;R 00 07,~00 50 43 03 03 47
S ~41 20 01 03 44 46 27 06;T 00 60,30 37;U ~00 07 47 40;V 00 27 40;W 00 17 33 57 60;X 00 47,40 07
Y 00 23,40 17/00 23 40,23 27;Z 00 40 07 47;a ~33 03 07 27 33 33 37 47;b ~00 07 07 04 33 37 07
c ~33 03 07 37;d ~33 03 07 37 30 30 37/~33 03 07 36,30 37;e ~05 35 33 03 07 37;f ~30 10 13 18,03 33
g ~33 03 06 26 33 33 39 09;h ~00 07 07 03 33 37;i 03 07,01 01/~03 07 17,01 11;j ~23 29 09,21 21
k 00 07,33 05 37;l 00 07/~06 22 10 02 07 27;m ~03 07 07 13 33 37 37 33 53 57;n ~03 07 07 13 33 37
o ~23 03 07 37 33 13;p 03 09,~03 43 46 06/~03 09 09 03 43 46 06;q ~33 03 06 36 33 33 39;r ~03 07 07 03 33
s ~33 03 05 35 37 07;t ~10 17 37,03 33/10 17,03 33;u ~03 07 27 33 33 37;v 03 27 43;w 03 17 24 37 43
x 03 37,33 07/~03 23 27 07,~43 23 27 47;y 03 26,43 19/~03 06 26 33 33 39 09;z 03 33 07 37
0 ~20 00 07 47 40 10;1 00 07/02 20 27/02 20 27,07 47;2 ~01 20 42 07 07 47;3 ~00 40 43 13 13 44 47 07
4 20 05 45,32 37;5 ~10 03 03 43 47 07,10 40;6 ~30 02 07 47 44 04;7 00 40 17;8 ~40 00 02 45 47 07 05 41
9 ~40 00 03 43 40 40 37;= 03 43,05 45;+ 04 44,22 26;- 04 44;_ 07 47;< 42 04 46;> 02 44 06;( ~20 02 06 28
) ~00 22 26 08;[ 20 00 08 28/00 08,00 20,08 28;] 00 20 28 08;? ~01 20 42 24 25,27 27;! 00 05,07 07
* 02 46,42 06,04 44/03 36,33 06;| 40 08;. 07 07;: 03 03,06 06;' 10 02/17 09
"""
_COMMON = "eeeeettttaaaoooiiinnnsssrrrhlldduucmpfgwybvkxjqz"
_SIGNS = "=====+++--<>>*|_?:"


@cache
def _font() -> dict[str, list[list[Path]]]:
    def path(text: str) -> Path:
        corners = np.array([complex(int(x), int(y) - 7) / 7 for x, y in map(list, text.lstrip("~").split())])
        return spline(corners, 2) if text.startswith("~") else corners

    entries = _FONT.strip().replace("\n", ";").split(";")
    return {e[0]: [list(map(path, form.split(","))) for form in e[2:].split("/")] for e in entries}


def phrase(hand: Hand, letters: int) -> str:
    """Made-up words or a formula, of about this many characters."""

    def word(size: int) -> str:
        return "".join(hand.pick(_COMMON) for _ in range(size))

    def term() -> str:
        index = hand.pick(["", "", "", "", f"({word(1)})", f"[{word(1)}]"])
        return hand.pick([word(1), word(1).upper(), hand.pick("0001112345678910"), word(3)]) + index

    if letters == 1:
        return hand.pick([word(1), word(1).upper(), hand.pick("123456789")])
    if hand.chance(0.35):
        text, space = term(), hand.pick(["", " "])
        while len(text) < letters:
            text += space + hand.pick(_SIGNS) + space + hand.pick([term(), term(), term(), "+"])
        return text[: letters + 1].strip()
    text = word(min(letters, hand.pick(range(2, 9))))
    while len(text) < letters - 1:
        text += hand.pick("     '") + word(min(letters - len(text), hand.pick(range(1, 8))))
    text += hand.pick(["", "", "", "", "", "", ".", "?", "!", ":"])
    return hand.pick([text, text, text.capitalize(), text.capitalize(), text.upper()])


class Script:
    """One made-up person's handwriting."""

    def __init__(self, hand: Hand, glyphs: Glyphs) -> None:
        self._hand, self._glyphs = hand, glyphs
        self._slant = hand.rng.normal(0.1, 0.15)
        self._width = hand.scale(0.65, 1.3)
        self._spacing = hand.between(0.03, 0.3)
        self._joins = hand.pick([0, 0, 0.15, 0.4, 0.7, 0.95])
        self._borrows = hand.pick([0, 0.4, 0.8])
        self._is_foreign = FOREIGN in glyphs and hand.chance(0.1)

    def block(self, letters: int, lines: int) -> list[Path]:
        """Lines of about so many letters, centred on the origin."""
        hand, strokes = self._hand, []
        leading, tilt = hand.between(1.15, 1.7), turned(hand.slip(3).real)
        for line in range(lines):
            text = phrase(hand, max(1, round(letters * hand.between(0.5, 1))) if line else letters)
            start = 1j * leading * line + (hand.between(0, 1) if line else 0)
            strokes += [(stroke + start) * tilt for stroke in self._line(text)]
            if line == 0 and lines == 2 and letters < 9 and hand.chance(0.25):  # A fraction's bar.
                bar = np.array([0, corners_of(strokes)[1].real]) + 1j * (leading - 1) / 2
                strokes.append(hand.stroke(bar * tilt, 2))
        middle = sum(corners_of(strokes)) / 2
        return [stroke - middle for stroke in strokes]

    def _line(self, text: str) -> list[Path]:
        hand, x, may_join = self._hand, 0.0, False
        strokes: list[Path] = []
        late: list[Path] = []
        for character in text + " ":
            if character == " ":
                strokes, late, may_join = strokes + late, [], False
                x += hand.between(0.25, 0.7)
                continue
            size, rise = hand.scale(0.82, 1.25), hand.slip(0.05).real
            width = self._width * hand.scale(0.8, 1.25)
            glyph = self._glyph(character)
            parts = [size * (width * part.real - self._slant * part.imag + 1j * part.imag) for part in glyph]
            first, *rest = (np.asarray(part + x + 1j * rise, np.complex128) for part in parts)
            x += size * width * max(part.real.max() for part in glyph) + self._spacing * hand.between(
                0.4, 1.6
            )
            if may_join and character.islower() and hand.chance(self._joins):
                bridge = spline(
                    np.array([strokes[-1][-1], (strokes[-1][-1] + first[0]) / 2 + 0.1j, first[0]]), 1
                )
                strokes[-1] = np.concatenate([strokes[-1], bridge, first])
            else:
                strokes.append(first)
            (late if character in "ijt" and self._joins > 0.5 else strokes).extend(rest)
            may_join = character.isalpha()
        return strokes

    def _glyph(self, character: str) -> list[Path]:
        """From x = 0, on the line y = 0."""
        hand = self._hand
        form = hand.pick(_font()[character])
        name = FOREIGN if self._is_foreign and character.isalpha() else character
        if name == FOREIGN or (name in self._glyphs and hand.chance(self._borrows)):
            theirs = hand.pick(self._glyphs[name])
            (low, high), (top, bottom) = (
                corners_of(theirs),
                corners_of(form) if name != FOREIGN else (-1j, 0j),
            )
            size = (bottom - top).imag / max((high - low).imag, (high - low).real / 1.5)
            return [(part - low) * size + 1j * top.imag for part in theirs]
        bend, twist = hand.slips(2, 0.12)
        parts = [
            part + (part.imag + 0.5) * (bend * (part.imag + 0.5) + 2 * twist * part.real) for part in form
        ]
        return [
            part + hand.slip(0.04) + (hand.slips(len(part), 0.035) if len(part) < 7 else 0) for part in parts
        ]


def corners_of(strokes: Sequence[Path]) -> tuple[complex, complex]:
    """The top left and the bottom right."""
    left, top, right, bottom = bounds(np.concatenate(strokes))
    return complex(left, top), complex(right, bottom)
