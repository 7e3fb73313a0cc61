"""CSS's lengths, colours and transforms. As in a browser, one that is not valid counts as absent."""

import math
import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import svgelements
import tinycss2
from tinycss2 import color5

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError

MAX_VALUE_LENGTH = 2000
NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")

Size = tuple[float, float]
"""A viewport's width and height, which percentages are shares of."""

_PIXELS = {"px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "q": 96 / 101.6}
_PIXELS |= {"em": 16, "rem": 16, "ex": 8, "ch": 8}
_SIDES = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}


class Colour(NamedTuple):
    """Each from 0 to 1."""

    red: float
    green: float
    blue: float
    alpha: float = 1.0


def short(text: str) -> str:
    if len(text) > MAX_VALUE_LENGTH:
        raise InkError(f"a value is longer than {MAX_VALUE_LENGTH} characters")
    return text


def tokens(text: str) -> list[Any]:
    if short(text).count("(") > 50:
        raise InkError("a value has more than 50 brackets")
    return _significant(tinycss2.parse_component_value_list(text))


def _significant(found: list[Any]) -> list[Any]:
    return [token for token in found if token.type not in ("whitespace", "comment")]


def length(text: str, whole: float, default: float = 0.0) -> float:
    """In pixels. Percentages and the viewport's units are shares of `whole`."""
    if not text:
        return default
    try:
        value = float(text) if NUMBER.fullmatch(short(text)) else _sum(tokens(text), whole)
    except (ArithmeticError, LookupError):
        return default
    return value if math.isfinite(value) else default


def _sum(terms: list[Any], whole: float) -> float:
    """What stands inside `calc()`."""
    total, product = 0.0, _term(terms[0], whole)
    for i in range(1, len(terms), 2):
        sign, value = terms[i].serialize(), _term(terms[i + 1], whole)
        if sign in ("*", "/"):
            product = product * value if sign == "*" else product / value
        else:
            total, product = total + product, {"+": value, "-": -value}[sign]
    return total + product


def _term(token: Any, whole: float) -> float:
    match token.type:
        case "number":
            return float(token.value)
        case "percentage":
            return float(token.value * whole / 100)
        case "dimension":
            is_share = re.fullmatch(r"[sld]?v(w|h|min|max)", token.lower_unit)
            return float(token.value * (whole / 100 if is_share else _PIXELS[token.lower_unit]))
        case "() block":
            return _sum(_significant(token.content), whole)
        case "function" if token.lower_name == "calc":
            return _sum(_significant(token.arguments), whole)
    raise LookupError


@lru_cache(1024)
def colour(text: str) -> Colour | None:
    """As on a light screen. Of a colour outside sRGB's notations, only the lightness is exact."""
    try:
        found = color5.parse_color(tinycss2.parse_one_component_value(tokens(text)))
    except (ValueError, ArithmeticError, TypeError):
        return None
    if found is None or isinstance(found, str):
        return None
    parts = [
        part or 0.0 for part in (found.to("srgb") if found.space in ("hsl", "hwb") else found).coordinates
    ]
    if found.space in ("lab", "lch", "oklab", "oklch"):
        parts = [parts[0] / (1 if found.space.startswith("ok") else 100)] * 3
    red, green, blue = (min(1.0, max(0.0, part)) for part in [*parts, 0, 0, 0][:3])
    return Colour(red, green, blue, found.alpha)


def link(text: str) -> str | None:
    """The id in `url(#id)`."""
    found = re.match(r"""(?i)url\(\s*["']?#([^"')\s]*)""", text)
    return found[1] if found else None


def affine(a: float = 1, b: float = 0, c: float = 0, d: float = 1, e: float = 0, f: float = 0) -> Doubles:
    """For rows of (x, y, 1), so `first @ second` applies `first` first."""
    return np.array([(a, b, 0), (c, d, 0), (e, f, 1)], np.float64)


def shift(x: float, y: float) -> Doubles:
    return affine(e=x, f=y)


def transform(text: str, size: Size) -> Doubles:
    short(text)
    try:
        matrix = svgelements.Matrix(text, ppi=96, width=size[0], height=size[1], font_size=16)
        return affine(*(float(getattr(matrix, name)) for name in "abcdef"))
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError):
        return affine()


def origin(text: str, size: Size) -> tuple[float, float]:
    """`transform-origin`, from the corner of a box of this size."""
    words = [token.serialize().lower() for token in tokens(text)]
    x, y = [*words, "center", "center"][:2]
    if x in ("top", "bottom") or y in ("left", "right"):
        x, y = y, x
    return length(_SIDES.get(x, x), size[0]), length(_SIDES.get(y, y), size[1])


def view_box(text: str) -> list[float] | None:
    box = [float(number) for number in NUMBER.findall(short(text))]
    return box if len(box) == 4 and min(box[2:]) > 0 else None


def fitted(box: list[float], size: Size, aspect: str) -> Doubles:
    """From a `viewBox` to a viewport, as `preserveAspectRatio` says."""
    scale = np.divide(size, box[2:])
    if aspect != "none":
        scale[:] = scale.max() if "slice" in aspect else scale.min()
    shares = [0 if f"{axis}Min" in aspect else 1 if f"{axis}Max" in aspect else 0.5 for axis in "xY"]
    x, y = (size - scale * box[2:]) * shares - scale * box[:2]
    return affine(scale[0], 0, 0, scale[1], x, y)
