"""Finding the files that some paths stand for, and the labels that their folders give them."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from inkbus.models.errors import InkError
from inkbus.models.ink.formats import SHARED_SUFFIXES, by_content
from inkbus.models.ink.streams import HEAD_BYTES

STANDARD_INPUT = Path("-")

Paths = Iterable[str | os.PathLike[str]]
Skip = Callable[[str], None]
"""Hears of each file or folder that cannot be read, and why."""


def warn(reason: str, verb: str = "skipped") -> None:
    """On standard error, unless the program logs elsewhere."""
    logging.getLogger(__name__).warning("inkbus: %s %s", verb, repr(reason)[1:-1])  # A name may hold escapes.


def find_labelled(
    paths: Paths,
    suffixes: tuple[str, ...],
    on_skip: Skip,
    exclusive: tuple[str, ...] = (),
    *,
    outermost: bool = False,
) -> list[tuple[Path, str | None]]:
    """The files that are named, and those in the folders that have one of these lower-case suffixes.

    A folder that holds files with an `exclusive` suffix stands for those alone. What is left out is counted
    in a warning. A file's label is the nearest folder round it, or the `outermost`; a folder that is given
    alone labels nothing.
    """
    given = [Path(path) for path in paths]
    several = sum(path.is_dir() for path in given) > 1
    found: list[tuple[Path, str | None]] = []
    for path in given:
        if path != STANDARD_INPUT and not path.exists():
            raise InkError(f"{path}: no such file or folder")
        if path == STANDARD_INPUT or not path.is_dir():
            found.append((path, None))
            continue
        own = (Path(os.path.abspath(path)).name,) if several else ()  # noqa: PTH100 (links keep their names)
        for file in _files_in(path, suffixes, on_skip, exclusive):
            folders = own + file.relative_to(path).parent.parts
            found.append((file, folders[0 if outermost else -1] if folders else None))
    return found


def _files_in(top: Path, suffixes: tuple[str, ...], on_skip: Skip, exclusive: tuple[str, ...]) -> list[Path]:
    files, others = _walk(top, suffixes, on_skip)
    kinds = ", ".join(f"{count} {kind}" for kind, count in others.most_common(8))
    if not files:
        raise InkError(f"{top}: the folder holds no drawing or picture" + (kinds and f", only {kinds}"))
    if others:
        warn(
            f"{others.total()} of the files in {top}, which are not drawings or pictures: {kinds}", "left out"
        )
    kept = [file for file in files if file.name.lower().endswith(exclusive)] or files
    if rest := len(files) - len(kept):
        warn(
            f"{rest} of the files in {top}, since it holds {exclusive[0]}; name them to read them", "left out"
        )
    return kept


def _walk(top: Path, suffixes: tuple[str, ...], on_skip: Skip) -> tuple[list[Path], Counter[str]]:
    """The files to read, and how many there are of each other kind."""

    def unreadable(error: OSError) -> None:
        reason = f"{error.filename}: cannot be read: {error.strerror}"
        # A disk's `lost+found` must not end the run. A failing disk must, or its files would count as gone.
        if error.filename == str(top) or not isinstance(error, PermissionError | FileNotFoundError):
            raise InkError(reason)
        on_skip(reason)

    files: list[Path] = []
    others: Counter[str] = Counter()
    seen, roots = set(), [top]
    # Linked folders come last, so that a folder that is also linked to is found under its own name.
    for root in roots:
        for name, folders, names in os.walk(root, onerror=unreadable):
            folder = Path(name)
            if (real := folder.resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            others.update("hidden" for name in folders if name.startswith("."))
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            roots += [folder / name for name in folders if (folder / name).is_symlink()]
            for file in map(folder.joinpath, sorted(names)):
                try:
                    if kind := _other_kind(file, suffixes):
                        others[kind] += 1
                    else:
                        files.append(file)
                except OSError as error:
                    unreadable(error)
    return sorted(files), others


def _other_kind(file: Path, suffixes: tuple[str, ...]) -> str | None:
    """What to count it as, if it is not to be read."""
    if file.name.startswith("."):
        return "hidden"
    suffix = file.suffix.lower() or "without a suffix"
    if not file.name.lower().endswith(suffixes):
        return suffix
    if not file.is_file():
        return "broken or special"
    if suffix in SHARED_SUFFIXES:
        with file.open("rb") as opened:
            return None if by_content(opened.read(HEAD_BYTES)) else suffix
    return None
