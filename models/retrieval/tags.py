"""The tags that icon sets publish for their files, and that anyone may write for photos."""

import re
from pathlib import Path

import msgspec

from inkbus.models.ink.folders import Skip
from inkbus.models.ink.streams import as_text

_LISTS = ("tags.json", "icons.json")
"""Lucide's and Tabler's. Both map a file's name to its tags, or to a map with `tags`."""
_LEVELS = 3
"""Tabler's list lies two folders above its icons."""
_COMMENT = re.compile(r"<!--[^>]{0,1000}?\btags: *\[([^\]]*)\]")


class TagFiles:
    def __init__(self, on_skip: Skip) -> None:
        self._on_skip = on_skip
        self._lists: dict[Path, list[dict[str, object]]] = {}

    def about(self, file: Path) -> tuple[tuple[str, ...], str]:
        """A file's tags and title: from the nearest list that names it, or from an icon's own JSON file."""
        entries = (
            each.get(file.name) or each.get(file.stem)
            for folder in file.parents[:_LEVELS]
            for each in self._lists_in(folder)
        )
        entry = next(filter(None, entries), None)
        if entry is None and file.suffix == ".svg":
            entry = self._read(file.with_suffix(".json"))
        tags, title = (entry.get("tags"), entry.get("title")) if isinstance(entry, dict) else (entry, None)
        words = tuple(tag for tag in tags if isinstance(tag, str)) if isinstance(tags, list) else ()
        return words, title if isinstance(title, str) else ""

    def _lists_in(self, folder: Path) -> list[dict[str, object]]:
        if folder not in self._lists:
            self._lists[folder] = list(filter(None, (self._read(folder / name) for name in _LISTS)))
        return self._lists[folder]

    def _read(self, path: Path) -> dict[str, object]:
        """JSON of another form is some other program's."""
        try:
            content = msgspec.json.decode(as_text(path.read_bytes())) if path.is_file() else None
        except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
            self._on_skip(f"{path}: its tags cannot be read: {error}")
            return {}
        return content if isinstance(content, dict) else {}


def tags_in(svg: str) -> list[str]:
    """Tabler's repository has them in a comment at the start of each icon."""
    found = _COMMENT.match(svg)
    return found[1].split(",") if found else []
