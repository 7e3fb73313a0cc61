"""The topics that subscribers choose among."""

from typing import Literal, get_args

Kind = Literal["recognition", "retrieval", "ink", "closed"]
KINDS = get_args(Kind)


def topic(kind: Kind, canvas: str | None = None) -> bytes:
    """One canvas's topic or, without a name, the prefix of all. The last slash keeps `s1` from `s10`."""
    if kind not in KINDS:
        raise ValueError(f"no such kind of update: {kind!r}; there are {', '.join(KINDS)}")
    return (f"{kind}/" if canvas is None else f"{kind}/{canvas}/").encode()
