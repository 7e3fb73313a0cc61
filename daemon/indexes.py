"""Which indexes the daemon serves, and under what names."""

import os
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from inkbus.daemon.settings import StartupError
from inkbus.protocol import limits
from inkbus.protocol.fields import IndexState

_BUILT_IN = "builtin:"


class Source(NamedTuple):
    folder: Path | None
    """None for one that is built in."""
    state: IndexState


def find_sources(places: Iterable[str] | None) -> dict[str, Source]:
    """By name. Raises where a folder is no index; nothing is built or loaded yet."""
    sources: dict[str, Source] = {}
    if not find_spec("inkbus.models.retrieval"):
        return sources
    retrieval, builtin = (import_module(f"inkbus.models.retrieval{part}") for part in ("", ".builtin"))
    if places is None:
        places = [_BUILT_IN + name for name in builtin.NAMES]
    # The built-in ones first, so that they keep their names.
    for place in sorted(dict.fromkeys(places), key=lambda place: not place.startswith(_BUILT_IN)):
        if place.startswith(_BUILT_IN):
            name = place.removeprefix(_BUILT_IN)
            if name not in builtin.NAMES:
                raise StartupError(f"{place}: the built-in indexes are {', '.join(builtin.NAMES)}")
            sources[name] = Source(None, IndexState(name, "idle"))
            continue
        folder = Path(os.path.abspath(place))  # noqa: PTH100 (a link keeps its name, and may be moved later)
        summary = retrieval.summary(folder)
        name = stem = public_name(folder)
        for number in range(2, len(sources) + 2):
            name = f"{stem}-{number}" if name in sources else name
        sources[name] = Source(folder, IndexState(name, "idle", summary.items, summary.kinds))
    return sources


def public_name(folder: Path) -> str:
    """What clients may know of a folder, as text that fits a message."""
    return folder.name.encode(errors="replace").decode()[: limits.MAX_NAME_LENGTH - 4]
