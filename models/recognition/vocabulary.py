"""A model's labels, and the options that choose among them."""

import difflib
from collections.abc import Container, Iterable
from typing import NamedTuple

import numpy as np

from inkbus.models.errors import OptionError, UnknownLabelError
from inkbus.models.recognition.results import Options


class Named(NamedTuple):
    """Options, with the labels by name."""

    top: int
    labels: list[str] | None
    exclude: list[str]
    target: str | None


class Vocabulary:
    def __init__(self, labels: tuple[str, ...]) -> None:
        self.labels = labels
        self.numbers = {label: number for number, label in enumerate(labels)}

    def check(
        self,
        top: int,
        labels: Iterable[str] | None,
        exclude: Iterable[str] | None,
        target: str | None,
        forgotten: Container[str] = (),
    ) -> Named:
        """Raises `OptionError` for options that make no sense. Labels in `forgotten` pass as known."""
        if top < 1:
            raise OptionError("top", f"expected 1 or more, got {top}")
        listed = None if labels is None else self._known(labels, "labels", forgotten)
        left_out = self._known(exclude or (), "exclude", forgotten)
        if set(left_out).issuperset(self.labels if listed is None else listed) and not forgotten:
            raise OptionError("exclude" if left_out else "labels", "no label is left to guess")
        self._known(() if target is None else (target,), "target", forgotten)
        return Named(top, listed, left_out, target)

    def number(self, named: Named) -> Options:
        """Passes over the labels that it does not have."""
        numbers, allowed = self.numbers, None
        if named.labels is not None or named.exclude:
            wanted = np.full(len(numbers), named.labels is None)
            for names, value in (named.labels or (), True), (named.exclude, False):
                wanted[[numbers[name] for name in names if name in numbers]] = value
            allowed = np.flatnonzero(wanted)
        return Options(named.top, allowed, None if named.target is None else numbers.get(named.target))

    def _known(self, labels: Iterable[str], option: str, forgotten: Container[str]) -> list[str]:
        if isinstance(labels, str):
            raise OptionError(option, f"expected a list of labels, got the text {labels!r}")
        names = list(labels)
        for name in names:
            if name not in self.numbers and name not in forgotten:
                close = difflib.get_close_matches(str(name), self.labels, n=1)
                hint = f"; did you mean {close[0]!r}?" if close else ""
                raise UnknownLabelError(option, f"the model has no label {name!r}{hint}")
        return names
