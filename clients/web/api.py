"""The HTTP API: one request to the daemon for each, with the pages' rights and limits."""

import asyncio
import codecs
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus

import msgspec
from aiohttp import hdrs, web
from aiohttp.http import HttpProcessingError

from inkbus.clients.web import rights
from inkbus.clients.web.daemon_calls import UNAVAILABLE
from inkbus.clients.web.gateway import Gateway
from inkbus.clients.web.messages import Fields, id_of, parsed
from inkbus.clients.web.rate_limit import RateLimit
from inkbus.protocol import limits, replies
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.requests import Message

MAX_FILE_BYTES = 16 * 1024 * 1024
MAX_REQUESTS = 64
"""Under way at once."""
MAX_FROM_ONE_ADDRESS = 32
SECONDS = 60.0
"""For a whole request. The first search waits for its index to be built."""

UNAUTHORIZED, TOO_MANY = "unauthorized", "too_many_requests"
_STATUS: dict[str, HTTPStatus] = {
    UNAUTHORIZED: HTTPStatus.UNAUTHORIZED,
    Code.FORBIDDEN: HTTPStatus.FORBIDDEN,
    Code.UNKNOWN_ITEM: HTTPStatus.NOT_FOUND,
    Code.TOO_LARGE: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    TOO_MANY: HTTPStatus.TOO_MANY_REQUESTS,
    Code.INTERNAL: HTTPStatus.INTERNAL_SERVER_ERROR,
    Code.SEARCH_FAILED: HTTPStatus.INTERNAL_SERVER_ERROR,
    Code.FULL: HTTPStatus.SERVICE_UNAVAILABLE,
    UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
}
_HEADERS = {UNAUTHORIZED: {"WWW-Authenticate": "Bearer"}, TOO_MANY: {"Retry-After": "1"}}
_LISTS = "labels", "exclude", "indexes"
"""Options that a query string gives by repeating them."""


@dataclass(frozen=True)
class _Endpoint:
    method: str
    path: str
    fixed: Fields
    """The request's type, and what else the caller cannot change."""
    reply: type[replies.Reply]


_ENDPOINTS = (
    _Endpoint(
        "POST", "recognize", {"type": "recognize", "retrieve": False, "indexes": None}, replies.Recognition
    ),
    _Endpoint("POST", "search", {"type": "recognize", "retrieve": True, "early": False}, replies.Retrieval),
    _Endpoint("POST", "tidy", {"type": "tidy"}, replies.Tidied),
    _Endpoint("GET", "fetch", {"type": "fetch"}, replies.Item),
    _Endpoint("GET", "describe", {"type": "describe"}, replies.Description),
)


@dataclass
class _Caller:
    rate: RateLimit = field(default_factory=RateLimit)
    requests: int = 0


class _HasStrokes(msgspec.Struct):
    strokes: msgspec.Raw


class Api:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._callers: defaultdict[str | None, _Caller] = defaultdict(_Caller)
        self._large_bodies = asyncio.Semaphore(2)

    def routes(self) -> list[web.RouteDef]:
        routes = [
            web.route(each.method, f"/v1/{each.path}", partial(self._serve, each)) for each in _ENDPOINTS
        ]
        return [*routes, web.get("/healthz", self._health)]

    async def _health(self, request: web.Request) -> web.Response:
        try:
            with self._admitted(request) as rate:
                await rate.wait()
                rate.charge(0)
                await self._gateway.calls.describe()
        except ProtocolError as error:
            return _refusal(error)
        return web.json_response({"ok": True})

    async def _serve(self, endpoint: _Endpoint, request: web.Request) -> web.Response:
        try:
            allowed = self._rights(request)
            fields = _query(request, rights.REQUESTS[allowed.check(endpoint.fixed)])
            with self._admitted(request) as rate:
                async with asyncio.timeout(SECONDS):
                    await rate.wait()
                    if endpoint.method == "POST":
                        fields |= await self._drawing(request, rate)
                    else:
                        rate.charge(0)
                    reply = await self._gateway.calls.ask(fields | endpoint.fixed, endpoint.reply, SECONDS)
            if isinstance(shown := allowed.shown(reply), replies.Error):
                raise shown.exception()
        except ProtocolError as error:
            return _refusal(error)
        except TimeoutError:
            return _refusal(ProtocolError(UNAVAILABLE, f"the request took more than {SECONDS:g} s"))
        return _json(msgspec.structs.replace(shown, id=id_of(fields)))

    def _rights(self, request: web.Request) -> rights.Rights:
        scheme, _, token = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
        # A proxy in front may have asked for a password of its own.
        role = self._gateway.access.role(token.strip() if scheme.lower() == "bearer" else "")
        if role is None:
            message = "send `Authorization: Bearer TOKEN`, with a token from the gateway's tokens.json"
            raise ProtocolError(UNAUTHORIZED, message)
        return self._gateway.rights(role)

    @contextmanager
    def _admitted(self, request: web.Request) -> Iterator[RateLimit]:
        for address, known in list(self._callers.items()):
            if not known.requests and known.rate.is_rested:
                del self._callers[address]
        caller = self._callers[request.remote]
        if (
            caller.requests >= MAX_FROM_ONE_ADDRESS
            or sum(known.requests for known in self._callers.values()) >= MAX_REQUESTS
        ):
            raise ProtocolError(TOO_MANY, "too many requests are under way; wait for their answers")
        caller.requests += 1
        try:
            yield caller.rate
        finally:
            caller.requests -= 1

    async def _drawing(self, request: web.Request, rate: RateLimit) -> Fields:
        """The body says what it is. Its content type does not: `curl` calls everything a form."""
        if request.content_type.startswith("multipart/"):
            raise ProtocolError(Code.BAD_MESSAGE, "send the file itself as the body, not in a form")
        too_large = ProtocolError(Code.TOO_LARGE, f"the body is larger than {MAX_FILE_BYTES >> 20} MiB")
        if (request.content_length or 0) > MAX_FILE_BYTES:
            raise too_large
        async with AsyncExitStack() as stack:
            body = await _read(request, limits.MAX_MESSAGE_BYTES + 1)
            if len(body) > limits.MAX_MESSAGE_BYTES:
                await stack.enter_async_context(self._large_bodies)
                body += await _read(request, MAX_FILE_BYTES + 1 - len(body))
            rate.charge(len(body))
            if len(body) > MAX_FILE_BYTES:
                raise too_large
            return _message(body) or {"strokes": await self._gateway.settings.read_drawing(body)}


async def _read(request: web.Request, size: int) -> bytes:
    """That many bytes of the body, or the rest."""
    try:
        return await request.content.readexactly(size)
    except asyncio.IncompleteReadError as end:
        return end.partial
    except (ConnectionError, HttpProcessingError, web.RequestPayloadError) as error:
        raise ProtocolError(Code.BAD_MESSAGE, f"the body cannot be read: {error}") from None


def _message(body: bytes) -> Fields | None:
    """The protocol's JSON, or None for a drawing file."""
    body = body.removeprefix(codecs.BOM_UTF8)
    if not body.strip():
        raise ProtocolError(
            Code.BAD_FIELD, 'strokes: the body is empty; send {"strokes": …} or a file', "strokes"
        )
    try:
        msgspec.json.decode(body, type=_HasStrokes)
        if len(body) > limits.MAX_MESSAGE_BYTES:
            raise ProtocolError(Code.TOO_LARGE, f"the JSON is larger than {limits.MAX_MESSAGE_BYTES} bytes")
        return msgspec.json.decode(body, type=Fields)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        if body.lstrip().startswith(b"{") and b'"strokes"' in body[:1024]:
            raise ProtocolError(Code.BAD_MESSAGE, f"the body is not a JSON object: {error}") from None
        return None


def _query(request: web.Request, kind: type[Message]) -> Fields:
    """The fields in the query string, each converted to its type."""
    query = request.query
    given: Fields = {name: query.getall(name) if name in _LISTS else query[name] for name in query}
    known = [name for name in kind.__struct_fields__ if name not in ("strokes", "groups", "keep")]
    for name in given.keys() - known:
        raise ProtocolError(Code.BAD_FIELD, f"{name[:50]}: no such option; there are {', '.join(known)}")
    if not given:
        return {}
    typed = parsed(given | {"strokes": []}, kind, strict=False)
    return {name: getattr(typed, name) for name in given}


def _json(
    message: Message, status: int = HTTPStatus.OK, headers: dict[str, str] | None = None
) -> web.Response:
    body = msgspec.json.encode(message) + b"\n"
    return web.Response(body=body, status=status, headers=headers, content_type="application/json")


def _refusal(error: ProtocolError) -> web.Response:
    reply = replies.Error(code=error.code, message=str(error), field=error.field)
    return _json(reply, _STATUS.get(error.code, HTTPStatus.BAD_REQUEST), _HEADERS.get(error.code))
