"""Reading the files that people edit: the unfit words, the display names, and the game's prompts."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import chardet

DEFAULT_UNFIT = Path(__file__).with_name("unfit.txt")
DEFAULT_PROMPTS = Path(__file__).with_name("prompts.txt")
LANGUAGE = "(language)"
"""In the display names, the label whose name is the pages' language."""
MAX_BYTES = 4 * 1024 * 1024
MAX_NAME_LENGTH = 1000
"""Room for the translation of a few sentences."""
_SEPARATORS = ",;\t|"
_BULLET = re.compile(r"\A(\d+[.)]|[-*•])\s+")


def folded(text: str) -> str:
    """Text without differences of case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+|\d+", folded(text)))


class ListLine(NamedTuple):
    """An entry of a list as it was written, and where."""

    place: str
    text: str
    name: str = ""
    """In the display names, the second column."""


class UnfitWords:
    def __init__(self, entries: Iterable[str]) -> None:
        """An entry in square brackets covers only a name that has no other words."""
        self._anywhere: set[tuple[str, ...]] = set()
        self._alone: set[tuple[str, ...]] = set()
        for entry in entries:
            if words := _words(entry):
                (self._alone if entry[0] + entry[-1] == "[]" else self._anywhere).add(words)
        self._lengths = {len(words) for words in self._anywhere}

    def cover(self, name: str, plurals: bool = True) -> bool:
        def among(entries: set[tuple[str, ...]], words: tuple[str, ...]) -> bool:
            endings = ("", "s", "es") if plurals else ("",)
            return any((*words[:-1], words[-1].removesuffix(end)) in entries for end in endings)

        said = _words(name)
        runs = (said[i : i + n] for n in self._lengths for i in range(len(said) - n + 1))
        return bool(said) and (among(self._alone, said) or any(among(self._anywhere, run) for run in runs))


@dataclass(frozen=True)
class Lists:
    unfit: UnfitWords
    names: dict[str, str]
    """By folded label."""
    language: str
    prompts: frozenset[str]
    """Folded."""
    lines: dict[str, tuple[Path, list[ListLine]]]
    """Each file that was read, under `unfit`, `names` or `prompts`."""

    @classmethod
    def read(cls, unfit: Path, names: Path | None, prompts: Path | None) -> "Lists":
        words, rows, asked = read_entries(unfit), read_names(names) if names else [], []
        if prompts and not (asked := read_entries(prompts)):
            raise ValueError(f"{prompts}: no prompts found; write one label on each line")
        files = {"unfit": (unfit, words), "names": (names, rows), "prompts": (prompts, asked)}
        by_label = {folded(row.text): row.name for row in rows}
        language = by_label.pop(LANGUAGE, "en")
        return cls(
            UnfitWords(line.text for line in words),
            by_label,
            language,
            frozenset(folded(line.text) for line in asked),
            {kind: (path, lines) for kind, (path, lines) in files.items() if path},
        )


def read_entries(path: Path) -> list[ListLine]:
    """Entries stand a line each, or in a spreadsheet's cells. Numbers and bullets before them are dropped."""
    text = _text(path)
    if not text.strip():
        raise ValueError(f"{path}: it is empty; for a list without entries, write a comment such as `# none`")
    return [
        ListLine(f"{path}, line {number}", entry)
        for number, line in enumerate(text.split("\n"), 1)
        for cell in re.split(f"[{_SEPARATORS}]", line.partition("#")[0])
        if (entry := _BULLET.sub("", cell.strip().strip("\"'“”").strip())) and _words(entry)
    ]


def read_names(path: Path) -> list[ListLine]:
    """The rows that have a name, from a table with the columns `label` and `name`."""
    rows = list(_rows(path))
    heading = next((row for row in rows if {"label", "name"} <= set(map(folded, row[1]))), None)
    columns = [0, 1]
    if heading is not None:
        columns = [list(map(folded, heading[1])).index(title) for title in ("label", "name")]
        rows = rows[rows.index(heading) + 1 :]
    named: dict[str, ListLine] = {}
    for place, cells in rows:
        given = [cells[column] if column < len(cells) else "" for column in columns]
        label, name = (unicodedata.normalize("NFC", " ".join(cell.split())) for cell in given)
        if any(re.search(f"\n.*[{_SEPARATORS}]", cell) for cell in given):
            fault = "a quote is opened here and not closed on this line"
        elif any(map(str.strip, cells[len(heading[1]) if heading else 2 :])):
            fault = "too many cells; write one label and its name, and quote a name that holds a comma"
        elif not (label and name):
            continue
        elif len(name) > MAX_NAME_LENGTH:
            fault = f"the name is longer than {MAX_NAME_LENGTH} characters"
        elif folded(label) == LANGUAGE and not re.fullmatch(
            r"[A-Za-z]{2,3}(-[A-Za-z]{4})?(-[A-Za-z]{2}|-\d{3})?", name
        ):
            fault = f"{name!r} is no language's code, such as de or pt-BR"
        elif (first := named.setdefault(folded(label), ListLine(place, label, name))).name != name:
            fault = f"{label!r} is named {first.name!r} already"
        else:
            continue
        raise ValueError(f"{place}: {fault}")
    if rows and not named and heading is None:
        raise ValueError(f"{path}: no names found; write a label and its name on each line, as in `mug,cup`")
    return list(named.values())


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each row that is neither blank nor a comment, with the place where it begins."""
    text = re.sub(r"(?m)^\"?#.*", "", _text(path))
    lines = text.splitlines()
    separator = max(_SEPARATORS, key=lambda sign: (sum(sign in line for line in lines), sign != ","))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    place = f"{path}, line 1"
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield place, row
            place = f"{path}, line {reader.line_num + 1}"
    except csv.Error:
        raise ValueError(f"{place}: a quote is not closed, or text follows the closing one") from None


def _text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"{path}: larger than {MAX_BYTES >> 20} MiB")
    try:
        encoding = chardet.detect(content, max_bytes=MAX_BYTES)["encoding"]
        return io.TextIOWrapper(io.BytesIO(content), str(encoding)).read()
    except (LookupError, UnicodeDecodeError):
        raise ValueError(f"{path}: not plain text; save it as CSV or as text") from None
