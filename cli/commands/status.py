"""`inkbus status`"""

from datetime import timedelta
from typing import Annotated

import msgspec
from typer import Exit, Option

from inkbus.cli.arguments import Json
from inkbus.cli.connecting import Address, KeyFile
from inkbus.cli.output import say, say_json
from inkbus.clients import Client
from inkbus.protocol.fields import Status
from inkbus.protocol.replies import Description


def status(
    address: Address = None,
    key: KeyFile = None,
    timeout: Annotated[float, Option(min=0, metavar="SECONDS", help="How long to wait for an answer.")] = 3,
    as_json: Json = False,
) -> None:
    """Show the daemon's health, model and load. Exits with 1 when it is unwell or does not answer."""
    with Client(address, key=key, timeout=timeout) as client:
        daemon = client.describe()
    if daemon.status is None:
        raise ValueError("the daemon answers, but reports no status; restart it to run this version")
    if as_json:
        counts = {"canvases": daemon.canvases, "labels": len(daemon.labels)}
        report = {"well": not daemon.status.problems, **msgspec.structs.asdict(daemon.status), **counts}
        say_json(msgspec.to_builtins(report | {"taught": daemon.taught, "indexes": daemon.indexes}))
    else:
        _show(daemon, daemon.status)
    if daemon.status.problems:
        raise Exit(1)


def _show(daemon: Description, status: Status) -> None:
    indexes = [
        f"{index.name} ({index.state}{'' if index.items is None else f', {index.items:,} items'})"
        for index in daemon.indexes
    ]
    rows = {
        "health": f"unwell: {'; '.join(status.problems)}; see the log" if status.problems else "well",
        "version": f"{status.version}, up {timedelta(seconds=round(status.uptime))}",
        "model": f"{status.model}, {len(daemon.labels):,} labels",
        "taught": f"{len(daemon.taught):,} labels, {sum(each.examples for each in daemon.taught):,} examples",
        "indexes": ", ".join(indexes) or "none",
        "canvases": f"{daemon.canvases:,} of {daemon.limits['max_canvases']:,.0f}, {status.points:,} points",
        "load": f"{status.events_per_second:.1f} events a second, {status.busy:.0%} busy"
        + (f", 99% answered within {1000 * status.p99:g} ms" if status.p99 else ""),
    }
    for name, value in rows.items():
        say(f"{name:9} {value}")
