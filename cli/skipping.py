"""Going on past bad files. Each command that reads many gives `skip` to its reader."""

import sys

from inkbus.cli.output import printable

_skipped = 0


def skip(reason: str) -> None:
    global _skipped
    _skipped += 1
    print(f"inkbus: skipped {printable(reason)}", file=sys.stderr, flush=True)


def fail_if_any_skipped(_: object) -> None:
    """Runs after every command, once it has given its results."""
    if _skipped:
        raise ValueError(
            f"{_skipped} {'file was' if _skipped == 1 else 'files were'} skipped; the rest were read"
        )
