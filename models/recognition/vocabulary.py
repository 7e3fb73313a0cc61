"""A model's labels, and finding one by name."""

import difflib
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache

from inkbus.models.errors import OptionError, UnknownLabelError
from inkbus.models.labels import label_key, tidied

_known_key = lru_cache(1 << 14)(label_key)
"""Each new taught label makes a new vocabulary, of the same labels otherwise."""


class Vocabulary:
    def __init__(self, labels: tuple[str, ...]) -> None:
        self.labels = labels
        self.numbers = {label: number for number, label in enumerate(labels)}

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {_known_key(label): number for label, number in reversed(self.numbers.items())}

    def find(self, name: str) -> int | None:
        """The number of a label, or else of its twin."""
        return self.numbers[name] if name in self.numbers else self._by_key.get(label_key(name))

    def spelling(self, name: str) -> str:
        """The label that `name` stands for, which may be a new one."""
        if not isinstance(name, str) or not label_key(name):
            raise OptionError("label", f"expected a name, got {name!r}")
        return tidied(name) if (number := self.find(name)) is None else self.labels[number]

    def known(self, names: Iterable[str], option: str, forgotten: Collection[str]) -> frozenset[str]:
        """The labels with these names, or an `OptionError`. Those in `forgotten` pass as known."""
        if isinstance(names, str):
            raise OptionError(option, f"expected a list of labels, got the text {names!r}")
        found, gone = set(), None
        for name in map(str, names):
            number = self.find(name)
            if number is None and name not in forgotten:
                gone = gone or set(map(_known_key, forgotten))
                if label_key(name) not in gone:
                    close = difflib.get_close_matches(name, self.labels, n=1)
                    hint = f"; did you mean {close[0]!r}?" if close else ""
                    raise UnknownLabelError(option, f"the model has no label {name!r}{hint}")
            found.add(name if number is None else self.labels[number])
        return frozenset(found)
