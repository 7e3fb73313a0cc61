"""Why a request is refused."""

from enum import StrEnum


class Code(StrEnum):
    BAD_MESSAGE = "bad_message"
    UNKNOWN_TYPE = "unknown_type"
    BAD_FIELD = "bad_field"
    TOO_LARGE = "too_large"
    UNKNOWN_CANVAS = "unknown_canvas"
    OUT_OF_SYNC = "out_of_sync"
    UNKNOWN_STROKE = "unknown_stroke"
    UNKNOWN_LABEL = "unknown_label"
    UNKNOWN_INDEX = "unknown_index"
    UNKNOWN_ITEM = "unknown_item"
    FORBIDDEN = "forbidden"
    STORAGE = "storage"
    SEARCH_FAILED = "search_failed"
    FULL = "full"
    INTERNAL = "internal"


class ProtocolError(Exception):
    """A refused request. It has changed nothing."""

    def __init__(self, code: str, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.field = field
