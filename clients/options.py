"""The keyword options of the clients' calls. docs/protocol.md explains them."""

from collections.abc import Iterable
from typing import TypedDict


class LabelOptions(TypedDict, total=False):
    top: int
    labels: Iterable[str] | None
    exclude: Iterable[str] | None
    target: str | None


class SearchOptions(TypedDict, total=False):
    indexes: Iterable[str] | None
    results: int


class CanvasOptions(LabelOptions, SearchOptions, total=False):
    retrieve: bool
