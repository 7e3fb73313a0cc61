"""What an index holds of a photo or a drawing, and what a search returns."""

import re
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from inkbus.models.arrays import Doubles, Floats, Indices, Mask

Kind = Literal["photo", "sketch", "icon"]
Size = tuple[int, int]

OUTLINE_STEPS = 65535
"""An outline is stored as 16-bit shares of the photo's width and height."""
_SERIAL = re.compile(r"(img|image|dsc[nf]?|pxl|pic|photo|p)?[\d ]+", re.IGNORECASE)


class Hit(NamedTuple):
    item: str
    """For `Index.item`. It lasts until the file changes."""
    kind: Kind
    name: str
    path: str
    score: float
    """Higher is better. From 0 to 1, except by the paper's method."""
    label: str | None
    size: Size | None = None
    """This and the next two are for photos, in pixels of the upright photo."""
    box: tuple[int, int, int, int] | None = None
    outline: list[tuple[int, int]] | None = None
    sure: bool = False
    """Whether it is like the drawing, and not merely the least unlike."""
    title: str = ""
    """A caption: `alarm clock` for the file `alarm-clock.svg`."""


class Item(NamedTuple):
    kind: Kind
    name: str
    label: str | None
    size: Size | None
    thumbnail: bytes | None
    """A photo's: JPEG, upright, without the photo's metadata."""
    strokes: list[Doubles] | None
    """A sketch's or an icon's."""
    svg: str | None
    """An icon's own file, unless that is very large."""
    title: str


class Ranked(NamedTuple):
    """Rows of one table, the best first."""

    rows: Indices
    scores: Floats
    sure: Mask
    regions: Indices
    """Where in each photo the object is."""


class Record(Struct, omit_defaults=True):
    """What a hit needs. Stored as msgpack."""

    kind: Kind
    name: str
    path: bytes
    """As the file system has it, which need not be text."""
    label: str | None = None
    size: Size | None = None
    outlines: list[bytes] = []
    """One for each region."""
    segmentation: bytes = b""
    """By the paper's method, in place of the outlines."""
    given_title: str = ""

    @property
    def title(self) -> str:
        """The file's name as words. Where that is only a serial number, the label says more."""
        if self.given_title:
            return self.given_title
        stem = self.name if self.kind == "icon" else self.name.rpartition(".")[0] or self.name
        words = " ".join(re.sub(r"[-_]", " ", stem).split()) or self.name
        return (self.label or words) if self.kind == "sketch" or _SERIAL.fullmatch(words) else words


class Content(Struct, omit_defaults=True):
    """What only `Index.item` needs. Stored as msgpack."""

    thumbnail: bytes | None = None
    strokes: list[bytes] | None = None
    """Each is x, y, x, y and so on, as little-endian float32."""
    svg: str | None = None


def pack_outline(shares: Doubles) -> bytes:
    return np.array(np.rint(shares.clip(0, 1) * OUTLINE_STEPS), "<u2").tobytes()


def unpack_outline(packed: bytes) -> Doubles:
    return np.asarray(np.frombuffer(packed, "<u2").reshape(-1, 2) / OUTLINE_STEPS)
