"""The log: a line for each thing that an operator should know, and never any ink."""

import logging
import os
import sys
import traceback

log = logging.getLogger("inkbus.daemon")

_PRIORITIES = {logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}
"""syslog's, which the journal reads from the start of a line."""


class _JournalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        priority = _PRIORITIES.get(record.levelno, 3)
        return "\n".join(f"<{priority}>{line}" for line in super().format(record).splitlines())


def configure() -> None:
    """Log to standard error. The journal adds the time and the program's name itself."""
    handler, stream = logging.StreamHandler(), os.fstat(sys.stderr.fileno())
    to_journal = os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
    handler.setFormatter(_JournalFormatter() if to_journal else logging.Formatter("inkbus: %(message)s"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("inkbus").setLevel(logging.INFO)


def fault(what: str, error: BaseException) -> None:
    """Log where a bug struck. The exception's own words are left out, since they may quote a request."""
    frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    log.error("%s failed with %s:\n%s", what, type(error).__name__, frames)
