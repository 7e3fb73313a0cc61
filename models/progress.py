"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the task's name, how much of it is done, and its total if that is known."""


def silent(task: str, done: int, total: int | None) -> None:
    """Report nothing."""
