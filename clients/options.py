"""The keyword options of the clients' calls. docs/protocol.md explains them."""

from collections.abc import Iterable
from typing import TypedDict

from inkbus.protocol.fields import Mode, Prior


class LabelOptions(TypedDict, total=False):
    top: int
    labels: Iterable[str] | None
    exclude: Iterable[str] | None
    target: str | None
    mode: Mode
    prior: Prior | None
    groups: Iterable[Iterable[int]] | None


class SearchOptions(TypedDict, total=False):
    indexes: Iterable[str] | None
    results: int


class CanvasOptions(LabelOptions, SearchOptions, total=False):
    retrieve: bool
    early: bool
