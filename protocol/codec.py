"""Messages to and from msgpack. The codec is derived from the message types."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, TypeVar, cast

import msgspec

from inkbus.protocol import limits
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.replies import Reply
from inkbus.protocol.requests import Message, Request

M = TypeVar("M", bound=Message)

_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_FIELD = re.compile(r"at `\$\.(\w+)[^`]*`$|missing required field `(\w+)`$")
_MAX_ERROR_LENGTH = 300


class _Envelope(msgspec.Struct):
    id: int | None = None


_Unread = Annotated[list[msgspec.Raw], msgspec.Meta(max_length=limits.MAX_POINTS)]


class _Drawing(msgspec.Struct):
    strokes: Annotated[list[msgspec.Raw], msgspec.Meta(max_length=limits.MAX_STROKES)]


class _Held(msgspec.Struct):
    points: _Unread


def _plain(value: Any) -> Any:
    """Callers pass iterators, and numpy's arrays and scalars, which this package cannot name."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"a message cannot hold a {type(value).__name__}")


_encoder = msgspec.msgpack.Encoder(enc_hook=_plain)
_requests: msgspec.msgpack.Decoder[Request] = msgspec.msgpack.Decoder(Request)
_replies: msgspec.msgpack.Decoder[Reply] = msgspec.msgpack.Decoder(Reply)
_stroke: msgspec.msgpack.Decoder[list[msgspec.Raw] | _Held] = msgspec.msgpack.Decoder(_Unread | _Held)


def encode(message: msgspec.Struct) -> bytes:
    return _encoder.encode(message)


def decode_reply(frame: bytes) -> Reply:
    return _replies.decode(frame)


def decode_request(frame: bytes) -> Request:
    """Decode and validate a request, or raise `ProtocolError`."""
    if len(frame) > limits.MAX_MESSAGE_BYTES:
        raise ProtocolError(
            Code.TOO_LARGE, f"the message has {len(frame)} bytes; the limit is {limits.MAX_MESSAGE_BYTES}"
        )
    if len(frame) > 3 * limits.MAX_POINTS:
        _count_points(frame)
    try:
        return _requests.decode(frame)
    except msgspec.ValidationError as error:
        raise _refusal(str(error)) from None
    except _UNREADABLE as error:
        raise ProtocolError(Code.BAD_MESSAGE, f"the message is not a msgpack map: {error}") from None


def _count_points(frame: bytes) -> None:
    """A point takes as little as 3 bytes, so a message may hold many times the limit. Make none of them."""
    points = 0
    with suppress(*_UNREADABLE):  # Decoding it in earnest names any other fault.
        for raw in msgspec.msgpack.decode(frame, type=_Drawing).strokes:
            stroke = _stroke.decode(raw)
            points += len(stroke.points if isinstance(stroke, _Held) else stroke)
            if points > limits.MAX_POINTS:
                message = f"strokes: the drawing has more than the limit of {limits.MAX_POINTS} points"
                raise ProtocolError(Code.TOO_LARGE, message, "strokes")


def validated(request: M) -> tuple[bytes, M]:
    """A client's request as a frame, and as the daemon will read it. Raises what the daemon would answer."""
    try:
        frame = encode(request)
    except (TypeError, ValueError, OverflowError) as error:
        field = next(
            (name for name in request.__struct_fields__ if not _encodes(getattr(request, name))), None
        )
        raise ProtocolError(Code.BAD_FIELD, f"{field or 'request'}: {error}", field) from None
    return frame, cast(M, decode_request(frame))


def _encodes(value: Any) -> bool:
    try:
        _encoder.encode(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def request_id(frame: bytes) -> int | None:
    """The `id` of a request that was refused, if it has a valid one."""
    try:
        found = msgspec.msgpack.decode(frame, type=_Envelope).id
    except _UNREADABLE:
        return None
    return found if found is not None and 0 <= found <= limits.MAX_INTEGER else None


def _refusal(reason: str) -> ProtocolError:
    found = _FIELD.search(reason)
    if found is None:
        return ProtocolError(Code.BAD_MESSAGE, f"the message is not a msgpack map with text keys: {reason}")
    field = found[1] or found[2]
    if field == "type":
        code = Code.UNKNOWN_TYPE
    elif re.match(r"Expected `array` of length <= \d+ - at `\$\.\w+(\[\d+\])?(\.points)?`", reason):
        code = Code.TOO_LARGE
    else:
        code = Code.BAD_FIELD
    if reason.startswith(("Expected `float` >=", "Expected `float` <=")):
        reason = f"Expected a finite number, at most {limits.MAX_COORDINATE:g} for x and y - {found[0]}"
    elif "matching regex" in reason:
        reason = "Expected a name without control characters" + (" or `/`" if field == "canvas" else "")
    return ProtocolError(code, f"{field}: {reason[:_MAX_ERROR_LENGTH]}", field)
