"""Reading InkML, the W3C's ink format, which Office, OneNote and handwriting corpora write."""

import math
import re
import sys
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.ink.drawing import Entry
from inkbus.models.ink.markup import MAX_DEPTH, MAX_ELEMENTS, Element
from inkbus.models.ink.points import bounded, check_size

MAX_CHANNELS = 64
MAX_VIEWED = 200_000
"""Traces and groups, counted each time that a `traceView` reaches them."""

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
    notes = {note.get("type"): note.text.strip() for note in root.children[::-1] if note.tag == "annotation"}
    label = notes.get("truth") or notes.get("normalizedLabel") or notes.get("label")
    return Entry(lambda: _Ink(root).strokes(), label or None)


class _Run(NamedTuple):
    """Some of a trace's points."""

    trace: Element
    points: range = range(sys.maxsize)


_Selection = _Run | list["_Selection"]


class _Ink:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._named = {name: e for e in root.all() if (name := e.get("xml:id") or e.get("id"))}
        self._formats: dict[Element, _Format | None] = {}
        self._viewed = 0

    def strokes(self) -> list[Doubles]:
        strokes: list[list[Doubles]] = []
        unfinished: dict[Element | None, list[Doubles]] = {}
        points = 0
        for trace, channels, ranges in self._traces():
            if trace.get("type") == "penUp" or not (text := trace.text.strip().rstrip(",")):
                continue
            with trace.blamed():
                check_size(points := points + text.count(",") + 1, len(strokes) + 1)
                prior = self._named.get(trace.get("priorRef").removeprefix("#"))
                goes_on = trace.get("continuation") in ("middle", "end")
                for run in _runs(_points(text, channels), ranges):
                    if not (pieces := unfinished.pop(prior, []) if goes_on else []):
                        strokes.append(pieces)
                    pieces.append(run)
                    unfinished[trace] = pieces
        check_size(points, len(strokes))
        width = min((piece.shape[1] for pieces in strokes for piece in pieces), default=2)
        return [np.concatenate([piece[:, :width] for piece in pieces]) for pieces in strokes]

    def _traces(self) -> Iterator[tuple[Element, _Format, list[range]]]:
        """Each once, with its channels and the points that show.

        One among the definitions shows only where a `traceView` outside them selects it.
        """
        shown: dict[Element, list[range]] = {}
        waiting = [self._selection(self._root, 0)]
        while waiting:
            if isinstance(each := waiting.pop(), _Run):
                shown.setdefault(each.trace, []).append(each.points)
            else:
                waiting += each

        def walk(element: Element, channels: _Format) -> Iterator[tuple[Element, _Format, list[range]]]:
            if element.tag in ("trace", "traceGroup") and element.get("contextRef"):
                channels = self._format(self._target(element, "contextRef")) or _DEFAULT
            if element in shown:
                yield element, channels, shown[element]
            for child in element.children if element.tag in ("ink", "definitions", "traceGroup") else ():
                # Outside the definitions, these change the channels of all that follows.
                if child.tag in ("context", "traceFormat", "inkSource") and element.tag != "definitions":
                    channels = self._format(child) or channels
                yield from walk(child, channels)

        return walk(self._root, _DEFAULT)

    def _selection(self, element: Element, depth: int) -> _Selection:
        self._viewed += 1 + len(element.children)
        if depth > MAX_DEPTH or self._viewed > 2 * MAX_ELEMENTS + MAX_VIEWED:
            raise element.error(f"views lead round in a circle, or reach more than {MAX_VIEWED} traces")
        if element.tag == "trace":
            return _Run(element)
        if element.tag == "traceView" and (name := element.get("traceDataRef").removeprefix("#")):
            whole = self._selection(self._named[name], depth + 1) if name in self._named else []
            with element.blamed():
                return _between(whole, _indices(element.get("from")), _indices(element.get("to")))
        parts = (child for child in element.children if child.tag in ("trace", "traceGroup", "traceView"))
        return list(map(self._selection, parts, repeat(depth + 1)))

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


def _indices(text: str) -> list[int]:
    if not re.fullmatch(r"(?:[1-9]\d{0,8}(?::[1-9]\d{0,8}){0,99})?", text):
        raise InkError(f"{text!r:.40} is not a place, such as 2 or 1:5")
    return [int(part) for part in text.split(":") if part]


def _between(whole: _Selection, first: list[int], last: list[int]) -> _Selection:
    """Both ends count from 1 and are included. Each further index is a place inside the one before."""
    span = slice(first[0] - 1 if first else None, last[0] if last else None)
    if isinstance(whole, _Run):
        return _Run(whole.trace, whole.points[span])
    parts = whole[span]
    # The far end is cut first, since cutting the near end changes the places.
    if parts and last[1:]:
        parts[-1] = _between(parts[-1], [], last[1:])
    if parts and first[1:]:
        parts[0] = _between(parts[0], first[1:], [])
    return parts


def _runs(points: Doubles, ranges: list[range]) -> Iterator[Doubles]:
    """Ranges that overlap are one run."""
    start = stop = 0
    for each in sorted(filter(None, ranges), key=lambda each: each.start):
        if each.start >= stop:
            yield from filter(len, [points[start:stop]])
            start = each.start
        stop = max(stop, each.stop)
    yield from filter(len, [points[start:stop]])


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
