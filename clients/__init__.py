"""Python clients of the daemon. They import neither numpy nor numba."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from inkbus.clients.canvas import Canvas
from inkbus.clients.client import Client
from inkbus.clients.connection import UnavailableError
from inkbus.clients.subscriber import Subscriber
from inkbus.protocol.errors import ProtocolError
from inkbus.protocol.fields import DrawnObject, Example
from inkbus.protocol.replies import Closed, Ink, Item, Recognition, Retrieval, Taught

if TYPE_CHECKING:
    from inkbus.clients.aio import AsyncCanvas, AsyncClient, AsyncSubscriber
else:

    def __getattr__(name: str) -> Any:
        # On first use, so that the commands start without asyncio.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("inkbus.clients.aio"), name)


__all__ = [
    "AsyncCanvas",
    "AsyncClient",
    "AsyncSubscriber",
    "Canvas",
    "Client",
    "Closed",
    "DrawnObject",
    "Example",
    "Ink",
    "Item",
    "ProtocolError",
    "Recognition",
    "Retrieval",
    "Subscriber",
    "Taught",
    "UnavailableError",
]
