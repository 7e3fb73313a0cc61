"""`inkbus teach`"""

from collections import Counter
from itertools import islice
from typing import Annotated

from typer import Option

from inkbus.cli.arguments import Files, Json
from inkbus.cli.connecting import Address, KeyFile
from inkbus.cli.output import progress, say, say_json
from inkbus.cli.skipping import skip
from inkbus.clients import Client, Example, ProtocolError, Taught


def teach(
    files: Files,
    label: Annotated[
        str | None,
        Option("--label", metavar="LABEL", help="What they all show. By default, their own labels."),
    ] = None,
    address: Address = None,
    key: KeyFile = None,
    as_json: Json = False,
) -> None:
    """Teach a running daemon the drawings in files, such as those from `inkbus taught --export`."""
    from inkbus.models.ink import read_drawings
    from inkbus.models.recognition.taught import MAX_EXAMPLES

    # All are read first, so that a broken file teaches nothing.
    examples = []
    for drawing in islice(read_drawings(files, on_skip=skip), MAX_EXAMPLES + 1):
        place, name = f"{drawing.path}:{drawing.line}", drawing.label if label is None else label
        if name is None:
            raise ValueError(f"{place}: the drawing has no label; give one with --label")
        if not drawing.strokes:
            raise ValueError(f"{place}: the drawing has no ink")
        examples.append((place, name, [stroke[:, :2] for stroke in drawing.strokes]))
    if len(examples) > MAX_EXAMPLES:
        raise ValueError(f"a daemon holds {MAX_EXAMPLES} examples at most; for more, use `inkbus train`")

    replies: list[Taught] = []
    with Client(address, key=key) as client, progress() as report:

        def note(reply: Taught) -> None:
            replies.append(reply)
            report("Teaching", len(replies), len(examples))

        try:
            client.import_examples(
                (Example("", name, [stroke.tolist() for stroke in ink]) for _, name, ink in examples), note
            )
        except ProtocolError as error:
            kept = f" (the {len(replies)} before it are taught)" if replies else ""
            raise ValueError(f"{examples[len(replies)][0]}: {error}{kept}") from None
    new = Counter(reply.label for reply in replies if reply.new)
    for name, total in {reply.label: reply.examples for reply in replies}.items():
        if as_json:
            say_json({"label": name, "new": new[name], "examples": total})
        else:
            say(f"{name}: {new[name]} new, {total} in all")
