"""Which indexes the daemon serves, and under what names."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from inkbus.daemon.settings import StartupError
from inkbus.models.retrieval import builtin, summary
from inkbus.protocol import limits
from inkbus.protocol.fields import IndexState


class IndexSource(NamedTuple):
    folder: Path | None
    """None for one that is built in."""
    state: IndexState


def find_sources(places: Iterable[str] | None) -> dict[str, IndexSource]:
    """By name. Raises where a folder is no index; nothing is built or loaded yet."""
    sources: dict[str, IndexSource] = {}
    if places is None:
        places = [builtin.PREFIX + name for name in builtin.NAMES]
    # The built-in ones first, so that they keep their names.
    for place in sorted(dict.fromkeys(places), key=lambda place: not place.startswith(builtin.PREFIX)):
        if place.startswith(builtin.PREFIX):
            name = place.removeprefix(builtin.PREFIX)
            if name not in builtin.NAMES:
                raise StartupError(f"{place}: the built-in indexes are {', '.join(builtin.NAMES)}")
            sources[name] = IndexSource(None, IndexState(name, "idle"))
            continue
        folder = Path(os.path.abspath(place))  # noqa: PTH100 (a link keeps its name, and may be moved later)
        items, kinds = summary(folder)
        name = stem = public_name(folder)
        for number in range(2, len(sources) + 2):
            name = f"{stem}-{number}" if name in sources else name
        sources[name] = IndexSource(folder, IndexState(name, "idle", items, kinds))
    return sources


def public_name(folder: Path) -> str:
    """What clients may know of a folder, as text that fits a message."""
    return folder.name.encode(errors="replace").decode()[: limits.MAX_NAME_LENGTH - 4]
