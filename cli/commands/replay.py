"""`inkbus replay`"""

import os
import sys
import time
from itertools import islice
from typing import Annotated, Any

import msgspec
from typer import Option

from inkbus.cli.arguments import Files, Json, Mode, Prior
from inkbus.cli.connecting import Address, KeyFile
from inkbus.cli.output import progress_beside_results, say, say_json, summary
from inkbus.cli.pace import draw_at_pace
from inkbus.cli.skipping import skip
from inkbus.clients import Client, ProtocolError


def replay(
    files: Files,
    address: Address = None,
    key: KeyFile = None,
    full_speed: Annotated[bool, Option("--full-speed", help="Send whole strokes, without pauses.")] = False,
    canvas: Annotated[str | None, Option(metavar="NAME", help="The canvas to draw on.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Stop after this many drawings.")] = None,
    mode: Mode = "object",
    prior: Prior = None,
    as_json: Json = False,
) -> None:
    """Draw recorded drawings on a running daemon, at their own pace, and print its last guess for each."""
    from inkbus.models.ink import read_drawings
    from inkbus.models.labels import label_key

    count = labelled = right = 0
    start = time.monotonic()
    with Client(address, key=key) as client, progress_beside_results() as report:
        options: dict[str, Any] = {"top": 3, "mode": mode, "prior": prior}
        page = client.open(canvas or f"replay-{os.getpid()}", **options)
        for count, drawing in enumerate(islice(read_drawings(files, on_skip=skip), limit), 1):
            strokes = [stroke.tolist() for stroke in drawing.strokes]
            page.clear(wait=False)
            try:
                if full_speed or not strokes:
                    for stroke in strokes:
                        page.add_stroke(stroke)
                else:
                    for _ in draw_at_pace(page, strokes):
                        pass
            except ProtocolError as error:
                raise ValueError(f"{drawing.path}:{drawing.line}: {error}") from None
            result = page.result()
            labelled += drawing.label is not None
            rankings = [each.labels for each in result.objects or ()] or [result.labels]
            firsts = {label_key(guess.label) for labels in rankings for guess in labels[:1]}
            right += label_key(drawing.label or "") in firsts
            if as_json:
                say_json({"word": drawing.label, "key_id": drawing.key} | msgspec.to_builtins(result))
            else:
                say(f"{drawing.label or drawing.line}: {summary(result)}")
            report("Replaying", count, limit)
    score = f"; top-1 {right / labelled:.1%} ({right} of {labelled})" if labelled else ""
    print(
        f"{count} drawings in {time.monotonic() - start:.1f} s{score}",
        file=sys.stderr if as_json else sys.stdout,
    )
