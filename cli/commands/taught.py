"""`inkbus taught`"""

import gzip
import json
import sys
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from inkbus.cli.arguments import Json
from inkbus.cli.connecting import Address, KeyFile
from inkbus.cli.output import say, say_json
from inkbus.clients import Client, Example
from inkbus.disk import atomic, outputs
from inkbus.models.labels import label_key

_COMMAND = "taught"


def taught(
    label: Annotated[
        str | None, Argument(metavar="[LABEL]", help="List or export this label's examples.")
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="FILE", help="Write the ink as ndjson for `inkbus teach`; - prints it.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace a file that is not an earlier export.")] = False,
    address: Address = None,
    key: KeyFile = None,
    as_json: Json = False,
) -> None:
    """List or export what a running daemon was taught."""
    if export is not None and str(export) != "-":
        outputs.check_replaceable(export, _COMMAND, force)
    with Client(address, key=key) as client:
        counts = client.taught()
        label = None if label is None else as_taught(label, counts)
        if export is not None:
            if not counts:
                raise ValueError("nothing was taught, so there is nothing to export")
            _export(_lines(client.export(label)), export)
        elif label is not None:
            for each in client.export(label):
                if as_json:
                    say_json({"label": label, "example": each.example, "strokes": len(each.strokes)})
                else:
                    say(f"{each.example}  strokes: {len(each.strokes)}")
        else:
            for name, count in counts.items():
                if as_json:
                    say_json({"label": name, "examples": count})
                else:
                    say(f"{name}: {count}")


def as_taught(label: str, taught: Collection[str]) -> str:
    """The daemon's spelling of a label that the user typed."""
    twins = [label] if label in taught else [each for each in taught if label_key(each) == label_key(label)]
    if not twins:
        raise ValueError(f"{label!r} was not taught; `inkbus taught` lists what was")
    return twins[0]


def _lines(examples: Iterable[Example]) -> Iterator[str]:
    signed = {"comment": outputs.signature(_COMMAND)}
    for example in examples:
        drawing = [list(zip(*stroke, strict=True)) for stroke in example.strokes]
        yield (
            json.dumps(signed | {"word": example.label, "key_id": example.example, "drawing": drawing}) + "\n"
        )
        signed = {}


def _export(lines: Iterable[str], path: Path) -> None:
    """An earlier export is replaced only by a whole one."""
    if str(path) == "-":
        sys.stdout.writelines(lines)
        return
    with atomic.writing(path) as file:
        if path.suffix.lower() == ".gz":
            # The name in gzip's header is the one part that is not compressed.
            with gzip.GzipFile(f"{outputs.signature(_COMMAND)}.ndjson", "wb", fileobj=file) as packed:
                packed.writelines(map(str.encode, lines))
        else:
            file.writelines(map(str.encode, lines))
