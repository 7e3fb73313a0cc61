"""`inkbus pen`"""

import logging
import secrets
import signal
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import msgspec
from typer import Argument, BadParameter, Option

from inkbus.cli.arguments import Exclude, Json, Labels, Mode, Prior, Top
from inkbus.cli.connecting import Address, KeyFile
from inkbus.cli.output import say, say_json, summary

_PATIENCE = 3.0
"""Seconds. Drawing goes on after it, and the daemon is asked again."""


def pen(
    path: Annotated[
        Path | None,
        Argument(
            metavar="[DEVICE]", help="Such as /dev/input/event7. By default, the only pen or touchscreen."
        ),
    ] = None,
    list_devices: Annotated[bool, Option("--list", help="List the devices that can draw.")] = False,
    rotate: Annotated[
        int, Option(metavar="DEGREES", help="How far the device is turned clockwise: 0, 90, 180 or 270.")
    ] = 0,
    aspect: Annotated[
        str | None, Option(metavar="W:H", help="The unturned device's shape, if it does not report it.")
    ] = None,
    grab: Annotated[bool, Option("--grab", help="Keep the device's events from the desktop.")] = False,
    pause: Annotated[
        float, Option(min=0, metavar="SECONDS", help="Clear the canvas after this long a rest; 0 for never.")
    ] = 10,
    canvas: Annotated[str | None, Option(metavar="NAME", help="The canvas to draw on.")] = None,
    address: Address = None,
    key: KeyFile = None,
    top: Top = 5,
    labels: Labels = None,
    exclude: Exclude = None,
    mode: Mode = "object",
    prior: Prior = None,
    as_json: Json = False,
) -> None:
    """Draw on a running daemon with a Linux tablet or touchscreen. Prints a guess at each lift of the pen."""
    if rotate % 90:
        raise BadParameter("give 0, 90, 180 or 270", param_hint="--rotate")
    shape = None if aspect is None else _ratio(aspect)
    if not find_spec("evdev"):
        raise ValueError("reading a tablet needs python-evdev; in the checkout, run: pip install '.[pen]'")
    from inkbus.clients.pen import contacts, device, surface

    if list_devices:
        for line in [f"{found}  {kind}  {name}" for found, kind, name in device.listing()] or [
            device.NONE_FOUND
        ]:
            say(line)
        return
    logging.basicConfig(format="inkbus: %(message)s", level=logging.INFO)
    # As on Ctrl-C, the canvas is closed, so that it leaves the walls.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    frames = device.follow(device.choose(path), surface.Mounting(rotate // 90, shape), grab)
    with (
        suppress(KeyboardInterrupt),
        closing(contacts.PenClient(address, timeout=_PATIENCE, key=key)) as client,
    ):
        options: dict[str, Any] = {"labels": labels or None, "exclude": exclude, "mode": mode, "prior": prior}
        page = client.open(canvas or f"pen-{secrets.token_hex(3)}", top=top, **options)
        for result in contacts.stream(frames, page, pause):
            if as_json:
                say_json(msgspec.to_builtins(result))
            else:
                say(summary(result))


def _ratio(text: str) -> float:
    width, _, height = text.partition(":")
    with suppress(ValueError, ZeroDivisionError):
        if 0.01 <= (ratio := float(width) / float(height or 1)) <= 100:
            return ratio
    raise BadParameter("give a width and a height, such as 16:9", param_hint="--aspect")
