"""What pages show of the daemon's results: nothing unfit, and labels under their display names."""

from collections.abc import Mapping
from functools import lru_cache

from msgspec.structs import replace

from inkbus.clients.web.lists import folded, words
from inkbus.protocol.errors import Code
from inkbus.protocol.fields import Guess, Result
from inkbus.protocol.replies import Description, Error, Item, Recognition, Reply, Retrieval


class Curation:
    def __init__(self, unfit: frozenset[tuple[str, ...]], names: Mapping[str, str]) -> None:
        self.names = names
        self._unfit = unfit | {(*entry[:-1], entry[-1] + end) for entry in unfit for end in ("s", "es")}
        self._lengths = {len(entry) for entry in unfit}
        # Two spellings of a name, such as a label's own and one in the file, would not merge.
        self._spellings = {folded(name): name for name in names.values()}
        self._shown = lru_cache(maxsize=20_000)(self._show)

    def apply(self, reply: Reply) -> Reply:
        match reply:
            case Recognition():
                return self._recognition(reply)
            case Retrieval():
                named = [(result, self._name(result)) for result in reply.results]
                return replace(reply, results=[replace(result, name=name) for result, name in named if name])
            case Item():
                if name := self._name(reply):
                    return replace(reply, name=name)
                return Error(id=reply.id, code=Code.FORBIDDEN, message="item: it is unfit", field="item")
            case Description():
                return replace(reply, labels=[label for label in reply.labels if self.shows(label)])
        return reply

    def shows(self, label: str) -> bool:
        return self._shown(label) is not None

    def _recognition(self, reply: Recognition) -> Recognition:
        merged: dict[str, float] = {}
        for guess in reply.labels:
            if name := self._shown(guess.label):
                merged[name] = merged.get(name, 0.0) + guess.probability
        best = sorted(merged, key=merged.__getitem__, reverse=True)
        # The daemon's certainty is about its own first label.
        sure = reply.sure and best[:1] == [self._shown(reply.labels[0].label)]
        return replace(reply, sure=sure, labels=[Guess(name, min(1.0, merged[name])) for name in best])

    def _name(self, found: Result | Item) -> str | None:
        return None if found.label and not self.shows(found.label) else self._shown(found.name)

    def _show(self, label: str) -> str | None:
        """The display name, or None if it or the label is unfit."""
        name = self.names.get(folded(label)) or self._spellings.get(folded(label), label)
        return None if self._is_unfit(words(label)) or self._is_unfit(words(name)) else name

    def _is_unfit(self, said: tuple[str, ...]) -> bool:
        return any(said[i : i + n] in self._unfit for n in self._lengths for i in range(len(said) - n + 1))
