"""A command replaces only the files that it wrote, unless it is forced to."""

from pathlib import Path

_HEAD = 4096


def signature(command: str) -> str:
    """What a command puts within the first 4 KB of its files, as a comment, to know them again."""
    return f"Written by inkbus {command}"


def check_replaceable(path: Path, command: str, force: bool) -> None:
    """Raises `FileExistsError` for a file with content that `command` did not sign."""
    if force or not path.is_file():
        return
    with path.open("rb") as file:
        head = file.read(_HEAD)
    if head and signature(command).encode() not in head:
        raise FileExistsError(
            f"{path} exists, and `inkbus {command}` did not write it; name another file, or add --force"
        )
