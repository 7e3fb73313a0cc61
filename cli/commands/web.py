"""`inkbus web`"""

import logging
import os
import sys
import threading
from contextlib import aclosing, nullcontext
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from inkbus.cli.connecting import Address, KeyFile

PORT = 8345
PAUSE = 45.0
ROUNDS = 5
ROUND_SECONDS = 30.0


def web(
    standalone: Annotated[
        bool,
        Option("--standalone", help="Start a daemon unless one runs, and open the pad if there is a screen."),
    ] = False,
    port: Annotated[
        int | None, Option(min=0, max=65535, help=f"By default {PORT}; 0 takes a free one.")
    ] = None,
    listen: Address = None,
    publish: Annotated[str | None, Option(metavar="ADDR", help="Where the daemon publishes.")] = None,
    key: KeyFile = None,
    state: Annotated[
        Path | None, Option(metavar="DIR", help="For the tokens, and what the operator has hidden.")
    ] = None,
    network: Annotated[
        str | None,
        Option(metavar="HOST", help="Serve other machines, which reach this one as HOST. They need tokens."),
    ] = None,
    origins: Annotated[
        list[str] | None,
        Option(
            "--allow-origin",
            metavar="ORIGIN",
            help="Admit this site's pages, as http://localhost:5173. Repeatable.",
        ),
    ] = None,
    certificate: Annotated[
        Path | None,
        Option(metavar="FILE", help="Serve HTTPS, with the certificate and key in this PEM file."),
    ] = None,
    metrics: Annotated[str | None, Option(metavar="HOST:PORT", help="Serve Prometheus metrics here.")] = None,
    kiosk: Annotated[
        bool, Option("--kiosk", help="For visitors: no teaching or saving, and clearing after a pause.")
    ] = False,
    pause: Annotated[
        float | None,
        Option(min=1, max=86400, metavar="SECONDS", help=f"A kiosk's pause; by default {PAUSE:g}."),
    ] = None,
    unfit: Annotated[
        Path | None, Option(metavar="FILE", help="Words to leave out, in place of the built-in list.")
    ] = None,
    names: Annotated[Path | None, Option(metavar="FILE", help="Display names, as CSV: label,name.")] = None,
    game: Annotated[
        bool, Option("--game", help="A kiosk that asks visitors to draw things against a clock.")
    ] = False,
    prompts: Annotated[
        Path | None,
        Option(metavar="FILE", help="Labels for the game to ask for, in place of the built-in list."),
    ] = None,
    rounds: Annotated[int | None, Option(min=1, max=20, help=f"In one game; by default {ROUNDS}.")] = None,
    seconds: Annotated[
        float | None, Option(min=1, max=600, help=f"For one round of the game; by default {ROUND_SECONDS:g}.")
    ] = None,
    collect: Annotated[
        Path | None,
        Option(metavar="FILE", help="Append the game's drawings here, if their visitor consents."),
    ] = None,
) -> None:
    """Serve the drawing pad, the live wall and the HTTP API."""
    import asyncio

    from platformdirs import user_state_path

    from inkbus.cli.child_daemon import default_daemon
    from inkbus.cli.drawing_reader import DrawingReader
    from inkbus.clients.web import service
    from inkbus.clients.web.access import origin_of
    from inkbus.clients.web.lists import DEFAULT_PROMPTS, DEFAULT_UNFIT
    from inkbus.clients.web.settings import GameSettings, GatewaySettings
    from inkbus.daemon.ops.systemd import Notifier
    from inkbus.daemon.transport.descriptors import raise_limit
    from inkbus.protocol.addresses import default_listen, default_publish
    from inkbus.protocol.keys import Key

    kiosk |= game
    for flag, value in {
        "--prompts": prompts,
        "--rounds": rounds,
        "--seconds": seconds,
        "--collect": collect,
    }.items():
        if value is not None and not game:
            raise BadParameter("it needs --game", param_hint=flag)
    if pause is not None and not kiosk:
        raise BadParameter("it needs --kiosk", param_hint="--pause")
    if standalone and (listen or publish or key):
        raise BadParameter("it goes with none of --connect, --publish and --key", param_hint="--standalone")
    logging.basicConfig(format="inkbus: %(message)s")
    logging.getLogger("inkbus").setLevel(logging.INFO)
    notifier, reader = Notifier(), DrawingReader()
    rules = GameSettings(
        prompts=prompts or DEFAULT_PROMPTS,
        rounds=rounds or ROUNDS,
        seconds=seconds or ROUND_SECONDS,
        collect=collect,
    )
    settings = GatewaySettings(
        listen=listen or default_listen(),
        publish=publish or default_publish(),
        key=Key.read(key) if key else None,
        read_drawing=reader.read,
        descriptors=raise_limit(),
        state=state or user_state_path("inkbus") / "web",
        port=PORT if port is None else port,
        any_port=standalone and port is None,
        reloads=not standalone,
        network=network,
        origins=frozenset(map(origin_of, origins or ())),
        certificate=certificate,
        metrics=metrics,
        pause=(pause or PAUSE) if kiosk else None,
        unfit=unfit or DEFAULT_UNFIT,
        names=names,
        game=rules if game else None,
    )

    async def serve() -> None:
        async with aclosing(reader):
            await service.serve(settings, notifier, _open if standalone and not network else None)

    with default_daemon() if standalone else nullcontext():
        asyncio.run(serve())


def _open(address: str) -> None:
    import webbrowser

    # Without a screen, `webbrowser` would start a text browser on this terminal.
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
