"""Finding the Excalidraw scene in a note of Obsidian's, which by default compresses it with lz-string."""

import base64
import binascii
import re

from inkbus.models.errors import InkError
from inkbus.models.ink.streams import MAX_DOCUMENT_BYTES

MAX_PHRASES = 2_000_000

_BLOCK = re.compile(r"^#+ Drawing[ \t]*\n\s*```(compressed-)?json[ \t]*\n", re.MULTILINE)


def scene_in(note: str) -> str:
    note = re.sub(r"\r\n?", "\n", note)
    *_, block = None, *_BLOCK.finditer(note)
    if block is None:
        raise InkError("the note holds no Excalidraw drawing")
    text = note[block.end() :].partition("\n```")[0]
    if not block[1]:
        return text
    digits = re.sub(r"[\s=]+", "", text)
    try:
        return _decompressed(base64.b64decode((digits + "A" * (-len(digits) % 4)).encode(), validate=True))
    except (binascii.Error, IndexError):
        raise InkError("the note's compressed drawing is damaged") from None


def _decompressed(data: bytes) -> str:
    """LZW on UTF-16 units, with the low bit of each code first. No library of it bounds its output."""
    bits, at = f"{int.from_bytes(data):0{8 * len(data)}b}", 0

    def take(width: int) -> int:
        nonlocal at
        if (at := at + width) > len(bits):
            raise IndexError
        return int(bits[at - width : at][::-1], 2)

    # The codes 0 and 1 bring a new character of 8 or 16 bits, and 2 ends the text.
    phrases, pieces, size = ["", "", ""], [""], 0
    while (code := take(len(phrases).bit_length())) != 2:
        last = pieces[-1]
        if code < 2:
            phrases.append(phrase := chr(take(8 << code)))
        else:
            phrase = last + last[0] if code == len(phrases) else phrases[code]
        if last:
            phrases.append(last + phrase[0])
        pieces.append(phrase)
        if (size := size + len(phrase)) > MAX_DOCUMENT_BYTES or len(pieces) > MAX_PHRASES:
            raise InkError(
                f"the compressed drawing is larger than {MAX_DOCUMENT_BYTES >> 20} MiB or {MAX_PHRASES} codes"
            )
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
