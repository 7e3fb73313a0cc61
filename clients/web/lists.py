"""Reading the two files that people edit: the unfit words, and the display names."""

import csv
import io
import re
import unicodedata
from pathlib import Path

from inkbus.protocol.limits import MAX_NAME_LENGTH

DEFAULT_UNFIT = Path(__file__).with_name("unfit.txt")
MAX_CHARACTERS = 1024 * 1024
_SEPARATORS = ",;\t|"


def folded(text: str) -> str:
    """Text without differences of case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+|\d+", folded(text)))


def read_unfit(path: Path) -> frozenset[tuple[str, ...]]:
    """The words of each entry. Entries stand a line each, or in a spreadsheet's cells."""
    text = _text(path)
    if not text.strip():
        raise ValueError(f"{path}: it is empty; to leave nothing out, write a comment such as `# none`")
    entries = re.split(f"[\n{_SEPARATORS}]", re.sub("#.*", "", text))
    return frozenset(filter(None, map(words, entries)))


def read_names(path: Path) -> dict[str, str]:
    """Display names by folded label, from a table with the columns `label` and `name`."""
    rows = _rows(path)
    heading = next((row for row in rows if {"label", "name"} <= set(map(folded, row[1]))), None)
    columns = [0, 1]
    if heading is not None:
        columns = [list(map(folded, heading[1])).index(title) for title in ("label", "name")]
        rows = rows[rows.index(heading) + 1 :]
    names: dict[str, str] = {}
    for line, cells in rows:
        label, name = (cells[column] if column < len(cells) else "" for column in columns)
        if any(cells[len(heading[1]) if heading else 2 :]):
            fault = "too many cells; write one label and its name, and quote a name that holds a comma"
        elif not (label and name):
            continue
        elif len(name) > MAX_NAME_LENGTH:
            fault = f"the name is longer than {MAX_NAME_LENGTH} characters"
        elif names.setdefault(folded(label), name) != name:
            fault = f"{label!r} is named {names[folded(label)]!r} already"
        else:
            continue
        raise ValueError(f"{path}, line {line}: {fault}")
    if rows and not names:
        raise ValueError(f"{path}: no names found; write a label and its name on each line, as in `mug,cup`")
    return names


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    """Each row that is neither blank nor a comment, with its line's number."""
    text = re.sub(r"(?m)^\"?#.*", "", _text(path))
    lines = text.splitlines()
    separator = max(_SEPARATORS, key=lambda sign: (sum(sign in line for line in lines), sign != ","))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader]
    except csv.Error as error:
        raise ValueError(f"{path}, line {reader.line_num}: {error}; check the quotes") from None
    return [(line, [unicodedata.normalize("NFC", cell) for cell in row]) for line, row in rows if any(row)]


def _text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError as error:
        raise ValueError(f"{path}: not UTF-8 ({error.reason}); save it as UTF-8 text") from None
    if "\0" in text:
        raise ValueError(f"{path}: not plain text; save it as UTF-8 text")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"{path}: longer than {MAX_CHARACTERS} characters")
    return text
