"""The files that an index is made from, and which of its earlier files a run may drop."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from inkbus.models.ink.folders import Paths, Skip, find_labelled
from inkbus.models.ink.formats import PICTURE_SUFFIXES, SUFFIXES
from inkbus.models.retrieval.tags import TagFiles

Pictures = Literal["auto", "photos", "drawings"]


class SourceFile(NamedTuple):
    """A file is described anew when any of these changes."""

    path: bytes
    size: int
    modified: int
    label: str | None
    pictures: Pictures
    tags: tuple[str, ...] = ()
    title: str = ""

    @property
    def location(self) -> Path:
        return Path(os.fsdecode(self.path))

    @property
    def is_picture(self) -> bool:
        return os.fsdecode(self.path).lower().endswith(PICTURE_SUFFIXES)

    @property
    def is_icon(self) -> bool:
        return self.path.lower().endswith((b".svg", b".svgz"))

    def as_now(self) -> "SourceFile | None":
        """With its present size and time. None if it is not there."""
        try:
            status = self.location.stat()
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return None
        return self._replace(size=status.st_size, modified=status.st_mtime_ns)


def find_files(paths: Paths, pictures: Pictures, on_skip: Skip) -> list[SourceFile]:
    found: dict[bytes, SourceFile] = {}
    for path, label in find_labelled(paths, SUFFIXES, on_skip):
        # It may have gone since its folder was listed.
        if file := SourceFile(_absolute(path), 0, 0, label and valid_text(label), pictures).as_now():
            found.setdefault(file.path, file)
    return list(found.values())


def tagged(files: list[SourceFile], on_skip: Skip) -> list[SourceFile]:
    """With what the tag files beside them say."""
    lists = TagFiles(on_skip)
    return [SourceFile(*file[:5], *lists.about(file.location)) for file in files]


def surviving(earlier: Iterable[SourceFile], found: list[SourceFile], paths: Paths) -> list[SourceFile]:
    """The earlier files that this run did not find, but that may well still exist.

    A file counts as deleted only if it is missing from a folder that was looked through and that still holds
    other files, or if it has turned up elsewhere. A folder that is empty or gone may be an unmounted drive.
    """
    roots = tuple(os.path.join(_absolute(path), b"") for path in paths)  # noqa: PTH118 (these are bytes)
    present = {file.path for file in found}
    inhabited = {
        folder for parent in {file.location.parent for file in found} for folder in (parent, *parent.parents)
    }
    identities = {(file.location.name, file.size, file.modified) for file in found}

    def is_deleted(file: SourceFile) -> bool:
        try:
            file.location.lstat()
        except (FileNotFoundError, NotADirectoryError):
            moved = (file.location.name, file.size, file.modified) in identities
            return moved or (file.path.startswith(roots) and file.location.parent in inhabited)
        except OSError:
            pass  # Nothing can be told.
        return False

    return [file for file in earlier if file.path not in present and not is_deleted(file)]


def valid_text(name: str) -> str:
    """A file's name need not be."""
    return name.encode(errors="replace").decode()


def _absolute(path: str | os.PathLike[str]) -> bytes:
    return os.fsencode(os.path.abspath(path))  # noqa: PTH100 (links keep their names)
