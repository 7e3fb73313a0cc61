"""The pages' own phrases, found in their source, and the table in which people translate them."""

import csv
import html
import io
import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from inkbus.clients.web.lists import LANGUAGE, ListLine, folded

STATIC = Path(__file__).with_name("static")

# The gateway's own refusals that a visitor may read.
UNFIT_NAME = "That name is on the list of words that are never shown. Please choose another."
NO_PROMPTS = "The list of prompts has nothing that can be recognised."
NOT_KEPT = "The drawing could not be kept."

_IN_SCRIPT = re.compile(r'\b(?:say|phrase)\(\s*("(?:[^"\\]|\\.)*")')
_IN_MARKUP = re.compile(r'\sdata-say\b[^>]*>([^<]+)|\s(?:aria-label|title|placeholder)="([^"]+)"')


@cache
def phrases() -> list[str]:
    found: list[str] = []
    for path in sorted(STATIC.rglob("*.html")):
        found += (html.unescape(text or value) for text, value in _IN_MARKUP.findall(path.read_text("utf-8")))
    for path in sorted(STATIC.rglob("*.js")):
        found += map(json.loads, _IN_SCRIPT.findall(path.read_text("utf-8")))
    found += UNFIT_NAME, NO_PROMPTS, NOT_KEPT
    return list({folded(phrase): " ".join(phrase.split()) for phrase in found if phrase.strip()}.values())


def template(labels: Iterable[str], named: Iterable[ListLine]) -> bytes:
    """CSV with a row for each phrase and label, and for whatever else is `named` already."""
    names = {folded(line.text): line for line in named}
    texts = LANGUAGE, *phrases(), *sorted(labels, key=folded), *(line.text for line in names.values())
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["label", "name"])
    for key, text in {folded(text): text for text in texts}.items():
        writer.writerow([_as_text(text), _as_text(names[key].name if key in names else "")])
    return table.getvalue().encode("utf-8-sig")  # Excel knows UTF-8 only by its mark.


def _as_text(cell: str) -> str:
    """After a space, which reading drops, it is neither a spreadsheet's formula nor a comment."""
    return f" {cell}" if cell.startswith(("=", "+", "-", "@", "#")) else cell
