"""CSS's lengths, colours and transforms. As in a browser, one that is not valid counts as absent."""

import math
import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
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
_RADIANS = {"": math.pi / 180, "deg": math.pi / 180, "rad": 1, "grad": math.pi / 200, "turn": 2 * math.pi}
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


def rotation(radians: float, scale: float = 1) -> Doubles:
    cos, sin = scale * math.cos(radians), scale * math.sin(radians)
    return affine(cos, sin, -sin, cos)


def angle(text: str) -> float:
    """In radians, from degrees unless it says otherwise."""
    found = re.fullmatch(rf"({NUMBER.pattern})(deg|rad|grad|turn|)", short(text))
    radians = float(found[1]) * _RADIANS[found[2]] if found else 0.0
    return radians if math.isfinite(radians) else 0.0


def transform(text: str, size: Size) -> Doubles:
    """As an attribute or as CSS has it. Depth is passed over."""
    matrix = affine()
    for name, inside in re.findall(r"(\w+)\s*\(([^()]*)\)", short(text).lower()):
        given = re.findall(rf"{NUMBER.pattern}[a-z%]*", inside)
        axis = "y" if name in ("translatey", "scaley", "skewy") else "x" if name[-1] == "x" else ""
        match name.removesuffix("3d").removesuffix(axis) if name != "matrix" else name, given:
            case "matrix", [_, _, _, _, _, _]:
                step = affine(*(length(each, 1) for each in given))
            case "translate", [first, *rest]:
                x, y = ("0", first) if axis == "y" else (first, [*rest, "0"][0])
                step = shift(length(x, size[0]), length(y, size[1]))
            case "scale", [first, *rest]:
                x, y = ("1", first) if axis == "y" else (first, [*rest, "1" if axis else first][0])
                step = affine(a=length(x, 1), d=length(y, 1))
            case "skew", [first, *rest]:
                x, y = ("0", first) if axis == "y" else (first, [*rest, "0"][0])
                step = affine(b=math.tan(angle(y)), c=math.tan(angle(x)))
            case "rotate" | "rotatez", [first, *rest] if len(rest) in (0, 2):
                across, down = (length(each, 1) for each in rest or "00")
                step = shift(-across, -down) @ rotation(angle(first)) @ shift(across, down)
            case "translatez", _:
                continue
            case _:
                return affine()
        matrix = step @ matrix
    return matrix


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
