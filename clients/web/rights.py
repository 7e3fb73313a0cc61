"""Which requests go on to the daemon and which replies come back, over the socket and over HTTP alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from inkbus.clients.web.messages import Fields
from inkbus.clients.web.phrases import UNFIT_NAME
from inkbus.clients.web.result_filter import ResultFilter
from inkbus.protocol import requests
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.limits import MAX_NAME_LENGTH
from inkbus.protocol.replies import Description, Reply


def _by_type(union: Any) -> dict[str, type[requests.Message]]:
    return {kind.__struct_config__.tag: kind for kind in get_args(union)}


REQUESTS = _by_type(requests.Request)
WATCHING = frozenset({"fetch", "describe"})
DRAWING = WATCHING.union(_by_type(requests.Drawing))
TEACHING = frozenset(REQUESTS)


@dataclass(frozen=True)
class Rights:
    types: frozenset[str]
    """The requests that may be sent."""
    results: Callable[[], ResultFilter]
    """Gives the current one, which a reload replaces."""

    def check(self, request: Fields) -> str:
        """Returns the request's type. The daemon validates the rest."""
        kind, label = request.get("type"), request.get("label")
        if not isinstance(kind, str) or kind not in REQUESTS:
            raise ProtocolError(Code.UNKNOWN_TYPE, "type: it is absent or unknown", "type")
        if kind not in self.types:
            raise ProtocolError(
                Code.FORBIDDEN, f"type: `{kind}` is not allowed with this page or token", "type"
            )
        if kind == "teach" and isinstance(label, str) and not self.results().shows(label[:MAX_NAME_LENGTH]):
            raise ProtocolError(Code.FORBIDDEN, UNFIT_NAME, "label")
        return kind

    def shown(self, reply: Reply) -> Reply:
        if isinstance(reply, Description) and self.types != TEACHING:
            reply = replace(reply, taught=(), status=None)
        return self.results().apply(reply)


def frame_of(request: Fields) -> bytes:
    try:
        return msgspec.msgpack.encode(request)
    except (OverflowError, RecursionError, UnicodeEncodeError) as error:
        raise ProtocolError(Code.BAD_MESSAGE, f"the message cannot be sent on: {error}") from None
