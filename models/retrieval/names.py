"""Which of the encoder's labels an icon's name and tags speak of."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from inkbus.models.arrays import Floats
from inkbus.models.retrieval.synonyms import SYNONYMS

SYNONYM = 0.9
PART = 0.4
"""For a name that only holds the label, as `umbrella-off` does."""
TAG = 0.3
_LONGEST = 5
"""Words in a label."""
_STYLES = {"fill", "filled", "outline", "outlined", "solid", "regular", "bold", "thin", "sharp", "rounded"}
_FILLERS = {"icon", "ic", "px", "dp", "the"}


def of_icon(name: str, tags: Iterable[str], labels: tuple[str, ...]) -> Floats:
    """For each label, from 0 to 1: how clearly the icon is called that."""
    strengths, known, words = TAG * of_tags(tags, labels), _phrases(labels), _words(name)
    for part in _parts(words):
        if meanings := known.get("".join(part)):
            if part == words:
                strengths[:] = 0  # A `motorbike` is no bicycle, although it is tagged `bike`.
            for label, strength in meanings:
                strengths[label] = max(strengths[label], strength * (1 if part == words else PART))
            break  # `alarm-clock-off` is no plain clock.
    return strengths


def of_tags(tags: Iterable[str], labels: tuple[str, ...]) -> Floats:
    strengths = np.zeros(len(labels), np.float32)
    for tag in tags:
        for label, strength in _phrases(labels).get("".join(_words(tag)), ()):
            strengths[label] = max(strengths[label], strength)
    return strengths


def _words(name: str) -> list[str]:
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return [word.removesuffix("s") for word in words if word not in _STYLES and word not in _FILLERS]


def _parts(words: list[str]) -> Iterator[list[str]]:
    """The longest first."""
    for length in range(min(len(words), _LONGEST), 0, -1):
        for start in range(len(words) - length + 1):
            yield words[start : start + length]


@cache
def _phrases(labels: tuple[str, ...]) -> dict[str, list[tuple[int, float]]]:
    """For each phrase, without its spaces, the labels that it may mean and how well."""
    known: dict[str, list[tuple[int, float]]] = {}
    for number, label in enumerate(labels):
        others = [(each, SYNONYM) for each in SYNONYMS.get(label, "").split()]
        for phrase, strength in (label, 1.0), *others:
            known.setdefault("".join(_words(phrase)), []).append((number, strength))
    return known
