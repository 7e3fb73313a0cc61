"""Reading an open file whole or a line at a time, within limits."""

import json
from collections.abc import Iterator
from io import BufferedReader, TextIOWrapper
from typing import Any, TypeAlias

from inkbus.models.errors import InkError
from inkbus.models.ink.drawing import PlacedError

MAX_DOCUMENT_BYTES = 32 * 1024 * 1024
"""Of a file that is read whole, after unzipping."""
MAX_LINE_LENGTH = 16 * 1024 * 1024
HEAD_BYTES = 64 * 1024
"""What a format is told by."""

Stream: TypeAlias = "BufferedReader[Any]"


def whole(file: Stream) -> bytes:
    data = file.read(MAX_DOCUMENT_BYTES + 1)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InkError(f"the file is larger than {MAX_DOCUMENT_BYTES >> 20} MiB")
    return data


def as_text(data: bytes, errors: str = "strict") -> str:
    """From UTF-8, or from the UTF-16 that Windows calls Unicode."""
    return data.decode(json.detect_encoding(data), errors)


def lines(file: Stream, encoding: str | None = None) -> Iterator[str]:
    with TextIOWrapper(file, encoding or json.detect_encoding(file.peek())) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), 1):
            if len(line) > MAX_LINE_LENGTH:
                raise PlacedError(number, f"the line is longer than {MAX_LINE_LENGTH} characters")
            yield line
