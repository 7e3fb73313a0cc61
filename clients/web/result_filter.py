"""What pages show of the daemon's results: nothing unfit, and labels under their display names."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TypeVar

from msgspec.structs import replace

from inkbus.clients.web.lists import UnfitWords, folded
from inkbus.protocol.errors import Code
from inkbus.protocol.fields import DrawnObject, Guess, Result
from inkbus.protocol.replies import Description, Error, Item, Recognition, Reply, Retrieval

Guessed = TypeVar("Guessed", Recognition, DrawnObject)
Found = TypeVar("Found", Result, Item)

SURE_WHEN_MERGED = 0.9
"""Labels of one name that reach this only together are sure, since the daemon doubted only among them."""


class ResultFilter:
    def __init__(self, unfit: UnfitWords, names: Mapping[str, str], judge_names: bool = False) -> None:
        """`judge_names` is for a list that may be in the display names' language. The built-in one is not."""
        self._unfit = unfit
        self._names = names
        self._judge_names = judge_names
        # Two spellings of a name, such as a label's own and one in the file, would not merge.
        self._spellings = {folded(name): name for name in names.values()}
        self.name = lru_cache(maxsize=20_000)(self._name)

    def apply(self, reply: Reply) -> Reply:
        match reply:
            case Recognition(objects=objects):
                reply = self._guessed(reply)
                return replace(reply, objects=list(map(self._guessed, objects))) if objects else reply
            case Retrieval():
                return replace(
                    reply, results=[shown for each in reply.results if (shown := self._found(each))]
                )
            case Item():
                refusal = Error(id=reply.id, code=Code.FORBIDDEN, message="item: it is unfit", field="item")
                return self._found(reply) or refusal
            case Description():
                return replace(reply, labels=[label for label in reply.labels if self.shows(label)])
        return reply

    def shows(self, label: str) -> bool:
        return self.name(label) is not None

    def unfit(self, reply: Recognition) -> list[str]:
        """The unfit labels that the drawing or its objects are taken for."""
        best = {
            labels[0].label for labels in (reply.labels, *(o.labels for o in reply.objects or ())) if labels
        }
        return sorted(label for label in best if not self.shows(label))

    def _guessed(self, guessed: Guessed) -> Guessed:
        if not guessed.labels:
            return guessed
        first = guessed.labels[0]
        if not self.shows(first.label):
            # The runners-up to an unfit guess are no guesses, only what is left.
            return replace(guessed, sure=False, labels=[])
        merged: dict[str, float] = {}
        for guess in guessed.labels:
            if name := self.name(guess.label):
                merged[name] = merged.get(name, 0.0) + guess.probability
        best = sorted(merged, key=merged.__getitem__, reverse=True)
        # The daemon's certainty is about its own first label.
        sure = guessed.sure and best[0] == self.name(first.label)
        sure |= first.probability < SURE_WHEN_MERGED <= merged[best[0]]
        return replace(guessed, sure=sure, labels=[Guess(name, min(1.0, merged[name])) for name in best])

    def _found(self, found: Found) -> Found | None:
        if not all(self.shows(text) for text in (found.name, found.title, found.label) if text):
            return None
        title = found.title and self._names.get(folded(found.name), self.name(found.title))
        return replace(found, name=self.name(found.name), title=title)

    def _name(self, label: str) -> str | None:
        """The display name, or None if it is unfit."""
        name = self._names.get(folded(label)) or self._spellings.get(folded(label), label)
        if self._unfit.cover(label) or (self._judge_names and self._unfit.cover(name, plurals=False)):
            return None
        return name
