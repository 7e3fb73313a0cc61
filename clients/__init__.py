"""Python clients of the daemon. They import neither numpy nor numba."""

from inkbus.clients.canvas import Canvas
from inkbus.clients.client import Client
from inkbus.clients.connection import UnavailableError
from inkbus.clients.subscriber import Subscriber
from inkbus.protocol.errors import ProtocolError
from inkbus.protocol.replies import Closed, Ink, Recognition

__all__ = [
    "Canvas",
    "Client",
    "Closed",
    "Ink",
    "ProtocolError",
    "Recognition",
    "Subscriber",
    "UnavailableError",
]
