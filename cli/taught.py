"""`inkbus taught`"""

import gzip
import json
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from inkbus.cli.arguments import Json
from inkbus.cli.connecting import Address, KeyFile
from inkbus.cli.output import say, say_json
from inkbus.clients import Client, Example


def taught(
    label: Annotated[
        str | None, Argument(metavar="[LABEL]", help="List or export this label's examples.")
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="FILE", help="Write the ink as ndjson for `inkbus teach`; - prints it.")
    ] = None,
    address: Address = None,
    key: KeyFile = None,
    as_json: Json = False,
) -> None:
    """List or export what a running daemon was taught."""
    with Client(address, key=key) as client:
        counts = client.taught()
        if label is not None and label not in counts:
            raise ValueError(f"{label!r} was not taught")
        if export is not None:
            if not counts:
                raise ValueError("nothing was taught, so there is nothing to export")
            _export(map(_line, client.export(label)), export)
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


def _line(example: Example) -> str:
    drawing = [list(zip(*stroke, strict=True)) for stroke in example.strokes]
    return json.dumps({"word": example.label, "key_id": example.example, "drawing": drawing}) + "\n"


def _export(lines: Iterable[str], path: Path) -> None:
    """An earlier export is replaced only by a whole one."""
    if str(path) == "-":
        sys.stdout.writelines(lines)
        return
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    if path.exists() and not path.is_file():  # A pipe or a device.
        with opener(path, "wt", encoding="utf-8") as file:
            file.writelines(lines)
        return
    target = path.resolve()
    draft = target.with_name(f"{target.name}.part")
    try:
        with opener(draft, "wt", encoding="utf-8") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines(lines)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
