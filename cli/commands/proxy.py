"""`inkbus proxy`"""

from pathlib import Path
from typing import Annotated

import zmq
from typer import Argument, Option

from inkbus.cli.connecting import KeyFile


def proxy(
    daemons: Annotated[list[str], Argument(metavar="ADDR...", help="Where each daemon publishes.")],
    publish: Annotated[str, Option(metavar="ADDR", help="Where subscribers connect.")],
    key: KeyFile = None,
    keys: Annotated[
        Path | None, Option(metavar="FILE", help="A key ring. Only its keys with `watch` may subscribe.")
    ] = None,
) -> None:
    """Merge several daemons' updates for subscribers."""
    from inkbus.clients import link
    from inkbus.daemon import proxy as forwarding
    from inkbus.daemon.ops import logs
    from inkbus.protocol.keys import Key

    if key is not None and keys is None:
        raise ValueError("--key needs --keys: what the daemons show only to a key must not be shown to all")
    own = None if key is None else Key.read(key)

    def connect(socket: "zmq.Socket[bytes]") -> None:
        for address in dict.fromkeys(daemons):
            link.connect(socket, address, own)

    logs.configure()
    forwarding.Proxy(connect, keys).run(publish)
