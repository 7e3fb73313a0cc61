"""Finding the files that some paths stand for, and the labels that their folders give them."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from inkbus.models.errors import InkError

Paths = Iterable[str | os.PathLike[str]]
Skip = Callable[[str], None]
"""Hears what is left out, and why."""


def find_labelled(
    paths: Paths, suffixes: tuple[str, ...], on_skip: Skip, exclusive: tuple[str, ...] = ()
) -> list[tuple[Path, str | None]]:
    """The files that are named, and those in the folders that have one of these lower-case suffixes.

    A folder that holds files with an `exclusive` suffix stands for those alone.
    """
    given = [Path(path) for path in paths]
    several = sum(path.is_dir() for path in given) > 1
    found: list[tuple[Path, str | None]] = []
    for path in given:
        if not path.exists():
            raise InkError(f"{path}: no such file or folder")
        if not path.is_dir():
            found.append((path, None))
            continue
        files = _walk(path, suffixes, on_skip)
        if not files:
            raise InkError(f"{path}: the folder holds no {', '.join(suffixes)} file")
        kept = [file for file in files if file.name.lower().endswith(exclusive)] or files
        if others := len(files) - len(kept):
            on_skip(f"{others} of the files in {path}, since it holds {exclusive[0]}; name them to read them")
        own = path.resolve().name if several else None
        found += [(file, own if file.parent == path else file.parent.name) for file in kept]
    return found


def _walk(top: Path, suffixes: tuple[str, ...], on_skip: Skip) -> list[Path]:
    def unreadable(error: OSError) -> None:
        reason = f"{error.filename}: cannot be read: {error.strerror}"
        # A disk's `lost+found` must not end the run. A failing disk must, or its files would count as gone.
        if error.filename == str(top) or not isinstance(error, PermissionError | FileNotFoundError):
            raise InkError(reason)
        on_skip(reason)

    def holds_ink(file: Path) -> bool:
        try:
            return file.is_file() and not _is_other_xml(file)
        except OSError as error:
            unreadable(error)
            return False

    files, seen, roots = [], set(), [top]
    # Linked folders come last, so that a folder that is also linked to is found under its own name.
    for root in roots:
        for name, folders, names in os.walk(root, onerror=unreadable):
            folder = Path(name)
            if (real := folder.resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            roots += [folder / name for name in folders if (folder / name).is_symlink()]
            files += [folder / name for name in names if name.lower().endswith(suffixes) and name[0] != "."]
    return sorted(filter(holds_ink, files))


def _is_other_xml(path: Path) -> bool:
    """Office names its InkML .xml, and so do many programs that leave files beside pictures."""
    if path.suffix.lower() != ".xml":
        return False
    with path.open("rb") as file:
        return not re.search(rb"[<:](ink|svg)[\s>]", file.read(8192).replace(b"\0", b""))
