"""Comparing the lists with the daemon's labels and the pages' phrases, for the log.

What matches nothing is no error: it may name an icon, a photo, or a label that is yet to be taught.
"""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from itertools import islice

from inkbus.clients.web.game import labels_of
from inkbus.clients.web.lists import DEFAULT_UNFIT, LANGUAGE, ListLine, Lists, UnfitWords, folded
from inkbus.clients.web.phrases import phrases
from inkbus.clients.web.result_filter import ResultFilter
from inkbus.protocol.replies import Description

MAX_REMARKS = 20
"""On the lines of one file."""


def remarks(lists: Lists, known: Description, results: ResultFilter) -> list[str]:
    labels = labels_of(known)
    found = _on_unfit(lists, labels, results)
    if "names" in lists.lines:
        found += _on_names(lists, labels)
    if "prompts" in lists.lines:
        found += _on_prompts(lists, labels, results)
    return found


def _on_unfit(lists: Lists, labels: Mapping[str, str], results: ResultFilter) -> list[str]:
    def misspelt(lines: list[ListLine]) -> Iterator[str]:
        for line in lines[: 50 * MAX_REMARKS]:
            close = get_close_matches(folded(line.text), shown, 1, 0.8)
            if close and not any(map(UnfitWords([line.text]).cover, labels)):
                yield f"{line.place}: {line.text!r} covers no label; did you mean {labels[close[0]]!r}?"

    path, lines = lists.lines["unfit"]
    shown = [key for key, label in labels.items() if results.shows(label)]
    count = f"{path} leaves out {len(labels) - len(shown)} of the {len(labels)} labels"
    if path == DEFAULT_UNFIT:
        return [f"{count}; --unfit gives another list"]
    return [*islice(misspelt(lines), MAX_REMARKS), count]


def _on_names(lists: Lists, labels: Mapping[str, str]) -> list[str]:
    def fault(line: ListLine) -> str:
        if folded(line.name) in known:
            return f"but {line.name!r} is; the label goes first, and its name second"
        return _suggestion(line.text, known) or "so it can only rename an icon or a photo"

    path, lines = lists.lines["names"]
    said = {folded(phrase): phrase for phrase in phrases()}
    known = {**said, **labels, LANGUAGE: LANGUAGE}
    unknown = [line for line in lines if folded(line.text) not in known]
    return [
        *(
            f"{line.place}: {line.text!r} is no label or phrase, {fault(line)}"
            for line in unknown[:MAX_REMARKS]
        ),
        f"{path} names {len(labels.keys() & lists.names)} of the {len(labels)} labels and "
        f"{len(said.keys() & lists.names)} of the {len(said)} phrases; {len(unknown)} rows match neither",
    ]


def _on_prompts(lists: Lists, labels: Mapping[str, str], results: ResultFilter) -> list[str]:
    def fault(line: ListLine) -> str:
        if folded(line.text) in labels:
            return "is unfit"
        return f"is no label, {_suggestion(line.text, labels) or 'built in or taught'}"

    path, lines = lists.lines["prompts"]
    left_out = [line for line in lines if folded(line.text) not in labels or not results.shows(line.text)]
    return [
        *(f"{line.place}: {line.text!r} {fault(line)}" for line in left_out[:MAX_REMARKS]),
        f"the game asks for {len(lines) - len(left_out)} of the {len(lines)} prompts in {path}",
    ]


def _suggestion(text: str, known: Mapping[str, str]) -> str | None:
    close = get_close_matches(folded(text), known, 1, 0.75)
    return f"but it is close to {known[close[0]]!r}" if close else None
