"""Reading InkML, the W3C's ink format, which Office, OneNote and handwriting corpora write."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.ink.drawing import Entry
from inkbus.models.ink.markup import Element
from inkbus.models.ink.points import bounded, check_size

MAX_CHANNELS = 64

_MILLIMETRES = {"m": 1000, "cm": 10, "mm": 1, "in": 25.4, "pt": 25.4 / 72, "pc": 25.4 / 6, "himetric": 0.01}
_MILLISECONDS = {"s": 1000.0, "ms": 1.0}
_VALUE = re.compile(
    r"""([!'"]?)\s*([-+]?(?:\#[0-9A-Fa-f]{1,15}|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|[TF*?])|(\S)"""
)
"""A prefix and a value, or else a stray character. Values need no space between them."""


class _Channel(NamedTuple):
    column: int
    scale: float
    """To millimetres or milliseconds, where the file gives units."""


_Format = tuple[_Channel, ...]
"""X, Y and perhaps T."""
_DEFAULT: _Format = (_Channel(0, 1), _Channel(1, 1))


def entry(root: Element) -> Entry:
    notes = [child for child in root.children if child.tag == "annotation" and child.get("type") == "truth"]
    return Entry(lambda: _Document(root).strokes(), (notes[0].text.strip() or None) if notes else None)


class _Document:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._named = {name: e for e in root.all() if (name := e.get("xml:id") or e.get("id"))}
        self._formats: dict[Element, _Format | None] = {}

    def strokes(self) -> list[Doubles]:
        strokes: list[list[Doubles]] = []
        unfinished: dict[Element | None, list[Doubles]] = {}
        points = 0
        for trace, channels in self._traces():
            if trace.get("type") == "penUp" or not (text := trace.text.strip().rstrip(",")):
                continue
            with trace.blamed():
                check_size(points := points + text.count(",") + 1, len(strokes) + 1)
                prior = self._named.get(trace.get("priorRef").removeprefix("#"))
                pieces = unfinished.pop(prior, []) if trace.get("continuation") in ("middle", "end") else []
                if not pieces:
                    strokes.append(pieces)
                pieces.append(_points(text, channels))
                unfinished[trace] = pieces
        width = min((piece.shape[1] for pieces in strokes for piece in pieces), default=2)
        return [np.concatenate([piece[:, :width] for piece in pieces]) for pieces in strokes]

    def _traces(self) -> Iterator[tuple[Element, _Format]]:
        """Each once, with its channels. One among the definitions counts only if a `traceView` shows it."""
        viewed = {
            self._named.get(v.get("traceDataRef").removeprefix("#")) for v in self._root.all("traceView")
        }

        def walk(element: Element, channels: _Format, shown: bool) -> Iterator[tuple[Element, _Format]]:
            shown = (shown and element.tag != "definitions") or element in viewed
            if element.tag in ("trace", "traceGroup") and element.get("contextRef"):
                channels = self._format(self._target(element, "contextRef")) or _DEFAULT
            if element.tag == "trace" and shown:
                yield element, channels
            for child in element.children if element.tag in ("ink", "definitions", "traceGroup") else ():
                # Outside the definitions, these change the channels of all that follows.
                if child.tag in ("context", "traceFormat", "inkSource") and element.tag != "definitions":
                    channels = self._format(child) or channels
                yield from walk(child, channels, shown)

        return walk(self._root, _DEFAULT, True)

    def _target(self, element: Element, attribute: str) -> Element:
        name = element.get(attribute).removeprefix("#")
        if name in ("DefaultContext", "DefaultTraceFormat"):
            return self._named.setdefault(name, _default_format())
        if name not in self._named:
            raise element.error(f"{attribute}: nothing in this file is named {name!r:.40}")
        return self._named[name]

    def _part(self, element: Element, tag: str) -> Element | None:
        if element.tag == tag:
            return element
        if element.get(f"{tag}Ref"):
            return self._target(element, f"{tag}Ref")
        return next((child for child in element.children[:MAX_CHANNELS] if child.tag == tag), None)

    def _format(self, context: Element, depth: int = 0) -> _Format | None:
        if context not in self._formats:
            if depth > 100:
                raise context.error("contextRef leads round in a circle")
            source = self._part(context, "inkSource")
            declared = self._part(context, "traceFormat") or (source and self._part(source, "traceFormat"))
            if declared:
                channels = self._formats[context] = self._declared(declared, source)
                return channels
            base = self._target(context, "contextRef") if context.get("contextRef") else None
            self._formats[context] = self._format(base, depth + 1) if base else None
        return self._formats[context]

    def _declared(self, declared: Element, source: Element | None) -> _Format:
        if max(len(part.children) for part in (declared, source or declared)) > MAX_CHANNELS:
            raise declared.error(f"it has more than {MAX_CHANNELS} channels")
        channels = [child for child in declared.children if child.tag == "channel"]
        columns = {channel.get("name").upper(): i for i, channel in enumerate(channels)}
        if not {"X", "Y"} <= set(columns):
            raise declared.error("it has no channels named X and Y")
        listed = source and self._part(source, "channelProperties")
        properties = listed.children[: 8 * MAX_CHANNELS] if listed else []
        resolutions = {p.get("channel").upper(): p for p in properties if p.get("name") == "resolution"}
        is_office = source is not None and source.get("xml:id").startswith("inkSrc")
        return tuple(
            _Channel(columns[name], _scale(channels[columns[name]], resolutions.get(name), units, is_office))
            for name, units in (("X", _MILLIMETRES), ("Y", _MILLIMETRES), ("T", _MILLISECONDS))
            if name in columns
        )


def _default_format() -> Element:
    return Element("traceFormat", {}, 1, [Element("channel", {"name": name}, 1) for name in "XY"])


def _scale(channel: Element, resolution: Element | None, units: dict[str, float], is_office: bool) -> float:
    unit, count = channel.get("units"), 1.0
    if is_office and unit in _MILLIMETRES:
        # Office states the digitiser's units and resolution, but has already converted the values,
        # as the bounding boxes in its annotations show.
        unit = "himetric"
    elif resolution:
        with resolution.blamed():
            count = abs(float(resolution.get("value", "1"))) or 1.0
        unit = resolution.get("units").removeprefix("1/") or unit
    return units.get(unit, 1) / count * (-1 if channel.get("orientation") == "-ve" else 1)


def _points(text: str, channels: _Format) -> Doubles:
    needed = max(channel.column for channel in channels) + 1
    rows = []
    for number, point in enumerate(text.split(","), 1):
        if len(point := " ".join(point.split())) > 40 * MAX_CHANNELS:
            raise InkError(f"point {number} is too long; are commas missing?")
        values = _VALUE.findall(point)
        # More values than an undeclared format could plausibly hold mean that commas are missing.
        if not needed <= len(values) <= (8 if channels is _DEFAULT else MAX_CHANNELS) or any(
            v[2] for v in values
        ):
            raise InkError(f"point {number}: expected a number for each channel, got {point!r:.60}")
        rows.append([values[channel.column][:2] for channel in channels])
    columns = [_decoded([row[i] for row in rows]) for i in range(len(channels))]
    with np.errstate(all="ignore"):
        return bounded(np.array(columns).T * [channel.scale for channel in channels])


def _decoded(column: list[tuple[str, str]]) -> list[float]:
    """A prefix holds until the next: `!` for values, `'` for differences, `"` for second differences."""
    mode, value, velocity, acceleration = "!", math.nan, 0.0, 0.0
    values: list[float] = []
    for number, (prefix, text) in enumerate(column, 1):
        mode = prefix or mode
        if text in "TF" or (number == 1 and (mode != "!" or text in "*?")):
            raise InkError(f"point {number}: expected a plain number, got {prefix + text!r:.40}")
        if text in "*?":
            given = {"!": value, "'": velocity, '"': acceleration}[mode]
        else:
            given = int(text.replace("#", ""), 16) if "#" in text else float(text)
        step = given if mode == "'" else velocity + given if mode == '"' else given - value if values else 0.0
        value, velocity, acceleration = given if mode == "!" else value + step, step, step - velocity
        values.append(value)
    return values
